// Turns streams into words. Input j is a row of C, and runs j cycles behind input 0. At any time
// the inputs are at different lanes of their words, so each lane can follow its own input.
// Row j's word is on word_o LANES + 2 + j cycles after start_i.
module gemm_rotator #(
    parameter int LANES    = 16,
    parameter int SUM_BITS = 20
) (
    input  logic                      clk_i,
    input  logic                      start_i,  // input 0 starts a word in the next cycle
    input  logic [LANES*SUM_BITS-1:0] sums_i,
    output logic [LANES*SUM_BITS-1:0] word_o
);
  localparam int INDEX_BITS = LANES > 8 ? $clog2(LANES) : 3;

  (* mem2reg *) logic [INDEX_BITS-1:0] index[LANES+1];
  logic [INDEX_BITS-1:0] index_q;
  logic [LANES*SUM_BITS-1:0] picked;

  always_ff @(posedge clk_i) index_q <= start_i ? '0 : index_q + 1'b1;
  assign index[0] = index_q;

  for (genvar i = 0; i < LANES; i++) begin : gen_lane
    gemm_drain #(
        .SUMS      (LANES),
        .INDEX_BITS(INDEX_BITS),
        .SUM_BITS  (SUM_BITS)
    ) i_drain (
        .clk_i,
        .sums_i,
        .index_i(index[i]),
        .index_o(index[i+1]),
        .sum_o  (picked[i*SUM_BITS+:SUM_BITS])
    );
  end

  gemm_skew #(
      .LANES(LANES),
      .BITS (SUM_BITS),
      .UNDO (1)
  ) i_deskew (
      .clk_i,
      .data_i(picked),
      .data_o(word_o)
  );
endmodule
