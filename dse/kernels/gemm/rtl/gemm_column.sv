// One column of PEs, and its drain. The PEs finish in successive cycles, so a two-stage multiplexer
// that follows the finishing row stands in for a result register in each of them.
(* repeated *)
module gemm_column #(
    parameter int ROWS       = 16,
    parameter int ROW_BITS   = 4,  // at least 3
    parameter int A_BITS     = 8,
    parameter bit A_SIGNED   = 1,
    parameter int B_BITS     = 8,
    parameter bit B_SIGNED   = 1,
    parameter int SUM_BITS   = 32,
    parameter bit DSP_MARGIN = 0
) (
    input  logic                   clk_i,
    input  logic [     B_BITS-1:0] b_i,
    // From the column on the left; passed on to the right a cycle later
    input  logic [ROWS*A_BITS-1:0] a_i,
    input  logic [       ROWS-1:0] restart_i,
    input  logic [   ROW_BITS-1:0] row_i,  // whose sum is finished
    output logic [ROWS*A_BITS-1:0] a_o,
    output logic [       ROWS-1:0] restart_o,
    output logic [   ROW_BITS-1:0] row_o,
    // That sum, two cycles later
    output logic [   SUM_BITS-1:0] sum_o
);
  localparam int GROUPS = (ROWS + 3) / 4;

  logic [(ROWS+1)*B_BITS-1:0] b;
  logic [ROWS*SUM_BITS-1:0] sums;
  logic [GROUPS*SUM_BITS-1:0] groups_q;
  logic [B_BITS-1:0] unused_bottom;

  assign b[B_BITS-1:0] = b_i;
  assign unused_bottom = b[ROWS*B_BITS+:B_BITS];

  for (genvar i = 0; i < ROWS; i++) begin : gen_row
    gemm_pe #(
        .A_BITS    (A_BITS),
        .A_SIGNED  (A_SIGNED),
        .B_BITS    (B_BITS),
        .B_SIGNED  (B_SIGNED),
        .SUM_BITS  (SUM_BITS),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_pe (
        .clk_i,
        .a_i      (a_i[i*A_BITS+:A_BITS]),
        .b_i      (b[i*B_BITS+:B_BITS]),
        .restart_i(restart_i[i]),
        .a_o      (a_o[i*A_BITS+:A_BITS]),
        .b_o      (b[(i+1)*B_BITS+:B_BITS]),
        .restart_o(restart_o[i]),
        .sum_o    (sums[i*SUM_BITS+:SUM_BITS])
    );
  end

  always_ff @(posedge clk_i) begin
    row_o <= row_i;
    for (int i = 0; i < ROWS; i++)
      if (i % 4 == 0 || row_i[1:0] == 2'(i))
        groups_q[i/4*SUM_BITS+:SUM_BITS] <= sums[i*SUM_BITS+:SUM_BITS];
    for (int g = 0; g < GROUPS; g++)
      if (g == 0 || row_o[ROW_BITS-1:2] == (ROW_BITS - 2)'(g))
        sum_o <= groups_q[g*SUM_BITS+:SUM_BITS];
  end
endmodule
