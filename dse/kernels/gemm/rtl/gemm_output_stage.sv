// Adds a bias to words of C and requantises them, in four cycles.
//
// A tile's bias is loaded with its first step and needed until it is stored. Up to BUFFERS tiles
// can be at each of those stages, so twice that many are kept.
module gemm_output_stage #(
    parameter int COLS      = 16,
    parameter int BITS      = 8,
    parameter bit SIGNED    = 1,
    parameter int C_BITS    = 32,
    parameter bit SCALES    = 1,
    parameter int BUS_BYTES = 16,
    parameter int ROW_WORDS = 2,
    parameter int ADDR_BITS = 1,
    parameter int BUFFERS   = 2,
    parameter int SIZE_BITS = 12,
    parameter     STYLE     = "distributed"
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic [           14:0] multiplier_i,
    input  logic [            5:0] shift_i,
    input  logic                   relu_i,
    // Each tile's bias, from dse_axi_reader
    input  logic                   valid_i,
    output logic                   ready_o,
    input  logic [8*BUS_BYTES-1:0] data_i,
    input  logic [  SIZE_BITS-1:0] skip_i,
    input  logic [  SIZE_BITS-1:0] tail_i,
    input  logic                   last_i,
    // The storer's side
    output logic                   fresh_o,
    input  logic                   take_i,
    input  logic [  ADDR_BITS-1:0] addr_i,  // of the word in its row, two cycles ahead of it
    input  logic [COLS*C_BITS-1:0] sums_i,
    output logic [  COLS*BITS-1:0] word_o
);
  localparam int PRODUCT_BITS = 2 * BITS + 18 + (SCALES ? 15 : 0);

  logic [COLS*32-1:0] bias;
  logic [PRODUCT_BITS-1:0] above_q;
  logic unused_signs;

  assign unused_signs = ^sums_i;

  always_ff @(posedge clk_i)
    above_q <= {PRODUCT_BITS{1'b1}} << (SIGNED ? BITS - 1 : BITS) << shift_i;

  gemm_operand_buffer #(
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(4),
      .WORD_BYTES   (4 * COLS),
      .ROW_WORDS    (ROW_WORDS),
      .DEPTH        (ROW_WORDS),
      .ADDR_BITS    (ADDR_BITS),
      .BUFFERS      (2 * BUFFERS),
      .SIZE_BITS    (SIZE_BITS),
      .STYLE        (STYLE)
  ) i_bias (
      .last_row_i(1'b1),
      .words_o   (bias),
      .*
  );

  for (genvar j = 0; j < COLS; j++) begin : gen_lane
    gemm_requantize #(
        .BITS        (BITS),
        .SIGNED      (SIGNED),
        .SCALES      (SCALES),
        .PRODUCT_BITS(PRODUCT_BITS)
    ) i_lane (
        .sum_i  (sums_i[j*C_BITS+:2*BITS+16]),
        .bias_i (bias[j*32+:32]),
        .above_i(above_q),
        .data_o (word_o[j*BITS+:BITS]),
        .*
    );
  end
endmodule
