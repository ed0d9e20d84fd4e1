// Turns words of GROUP elements into one element a cycle for each row of the array.
// The rows of a bank take their words in turn, so one RAM port serves them all, and taking turns
// is itself the skew that the array needs. Rows that take no word feed zeros.
module gemm_transpose #(
    parameter int ROWS      = 16,
    parameter int GROUP     = 16,
    parameter int BANKS     = 1,
    parameter int BITS      = 8,
    parameter int SIZE_BITS = 12
) (
    input  logic                        clk_i,
    // Two cycles ahead of the words, with their address
    input  logic                        valid_i,
    input  logic [   $clog2(GROUP)-1:0] phase_i,
    input  logic [       SIZE_BITS-1:0] rows_i,  // that hold data
    input  logic [BANKS*GROUP*BITS-1:0] words_i,
    output logic [       ROWS*BITS-1:0] a_o
);
  localparam int WORD_BITS = GROUP * BITS;

  logic [ROWS-1:0] turn_q, take_q;

  always_ff @(posedge clk_i) begin
    for (int i = 0; i < ROWS; i++)
      turn_q[i] <= valid_i && phase_i == $clog2(GROUP)'(i) && SIZE_BITS'(i) < rows_i;
    take_q <= turn_q;
  end

  for (genvar i = 0; i < ROWS; i++) begin : gen_row
    logic [WORD_BITS-1:0] word_q;

    always_ff @(posedge clk_i)
      word_q <= take_q[i] ? words_i[i/GROUP*WORD_BITS+:WORD_BITS] : word_q >> BITS;

    dse_delay #(
        .WIDTH (BITS),
        .CYCLES(i / GROUP * GROUP)
    ) i_bank_skew (
        .clk_i,
        .data_i(word_q[BITS-1:0]),
        .data_o(a_o[i*BITS+:BITS])
    );
  end
endmodule
