// Picks one of several sums, in two cycles. Sums finish in successive cycles, so a multiplexer that
// follows the finishing one stands in for a result register behind each.
module gemm_drain #(
    parameter int SUMS       = 16,
    parameter int INDEX_BITS = 4,   // at least 3
    parameter int SUM_BITS   = 32
) (
    input  logic                     clk_i,
    input  logic [SUMS*SUM_BITS-1:0] sums_i,
    input  logic [   INDEX_BITS-1:0] index_i,
    output logic [   INDEX_BITS-1:0] index_o,  // a cycle later, for the next drain
    output logic [     SUM_BITS-1:0] sum_o
);
  localparam int GROUPS = (SUMS + 3) / 4;

  logic [GROUPS*SUM_BITS-1:0] groups_q;

  always_ff @(posedge clk_i) begin
    index_o <= index_i;
    for (int i = 0; i < SUMS; i++)
      if (i % 4 == 0 || index_i[1:0] == 2'(i))
        groups_q[i/4*SUM_BITS+:SUM_BITS] <= sums_i[i*SUM_BITS+:SUM_BITS];
    for (int g = 0; g < GROUPS; g++)
      if (g == 0 || index_o[INDEX_BITS-1:2] == (INDEX_BITS - 2)'(g))
        sum_o <= groups_q[g*SUM_BITS+:SUM_BITS];
  end
endmodule
