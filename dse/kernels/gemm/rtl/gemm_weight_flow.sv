// The weight-stationary dataflow: the array holds ROWS x COLS of B while rows of A stream past,
// and each gives a word of C.
module gemm_weight_flow #(
    parameter int ROWS        = 16,
    parameter int COLS        = 16,
    parameter int BITS        = 8,
    parameter bit SIGNED      = 1,
    parameter int SUM_BITS    = 20,
    parameter int PACK        = 1,
    parameter int BLOCK_GAP   = 16,
    parameter bit DSP_MARGIN  = 0,
    parameter int A_ROW_WORDS = 4,
    parameter int ROW_WORDS   = 2,
    parameter int A_ADDR_BITS = 7,
    parameter int B_ADDR_BITS = 7,
    parameter int C_ADDR_BITS = 6,
    parameter int SIZE_BITS   = 12
) (
    input  logic                     clk_i,
    input  logic                     rst_ni,
    // The next step
    input  logic                     loaded_i,
    input  logic [    SIZE_BITS-1:0] m_i,
    input  logic [    SIZE_BITS-1:0] k_i,
    input  logic [    SIZE_BITS-1:0] n_i,
    input  logic                     first_k_i,
    input  logic                     last_k_i,
    output logic                     starts_o,
    output logic                     frees_o,
    // The operand buffers
    output logic [  A_ADDR_BITS-1:0] a_addr_o,
    output logic [  B_ADDR_BITS-1:0] b_addr_o,
    input  logic [    ROWS*BITS-1:0] a_words_i,
    input  logic [    COLS*BITS-1:0] b_words_i,
    // C's buffer, and blocks of sums as it takes them
    output logic                     claim_o,
    input  logic                     claim_ready_i,
    output logic                     block_o,
    output logic [  C_ADDR_BITS-1:0] block_addr_o,
    output logic [    SIZE_BITS-1:0] block_rows_o,
    output logic                     block_adds_o,
    output logic                     block_final_o,
    output logic [COLS*SUM_BITS-1:0] sums_o
);
  localparam int COLUMNS = COLS / PACK;
  localparam int PAIR_BITS = PACK * (BITS + 1) - 1;
  // From a block's first feed to its announcement to C's buffer.
  localparam int BLOCK_DELAY = ROWS + COLUMNS + 1 + 2 * DSP_MARGIN;

  logic idle, feed, first, last, deepest, adds, is_final, unused_group, unused_phase, unused_word;
  logic [SIZE_BITS-1:0] age, rows, m, unused_cols;
  logic [C_ADDR_BITS-1:0] c_addr;

  assign starts_o = loaded_i && idle;

  gemm_held_sequencer #(
      .ROWS     (ROWS),
      .COLS     (COLS),
      .BLOCK_GAP(BLOCK_GAP),
      .SIZE_BITS(SIZE_BITS)
  ) i_sequencer (
      .held_i       (n_i),
      .stream_i     (m_i),
      .idle_o       (idle),
      .done_o       (frees_o),
      .feed_o       (feed),
      .first_o      (first),
      .last_o       (last),
      .in_group_o   (unused_group),
      .phase_o      (unused_phase),
      .age_o        (age),
      .stream_left_o(m),
      .word_o       (unused_word),
      .rows_o       (rows),
      .cols_o       (unused_cols),
      .deepest_o    (deepest),
      .adds_o       (adds),
      .final_o      (is_final),
      .*
  );

  gemm_walker #(
      .BITS  (A_ADDR_BITS),
      .OUTER (0),
      .MIDDLE(1),
      .INNER (A_ROW_WORDS)
  ) i_a_addr (
      .clk_i,
      .clear_i (idle),
      .inner_i (feed),
      .middle_i(last),
      .outer_i (deepest),
      .addr_o  (a_addr_o)
  );

  gemm_walker #(
      .BITS  (B_ADDR_BITS),
      .OUTER (1),
      .MIDDLE(ROWS * ROW_WORDS),
      .INNER (ROW_WORDS)
  ) i_b_addr (
      .clk_i,
      .clear_i (idle),
      .inner_i (feed),
      .middle_i(last),
      .outer_i (deepest),
      .addr_o  (b_addr_o)
  );

  gemm_walker #(
      .BITS  (C_ADDR_BITS),
      .OUTER (1),
      .MIDDLE(0),
      .INNER (0)
  ) i_c_addr (
      .clk_i,
      .clear_i (idle),
      .inner_i (feed),
      .middle_i(last),
      .outer_i (deepest),
      .addr_o  (c_addr)
  );

  // Operands reach the array three cycles after their addresses.
  logic [ROWS*BITS-1:0] a_q, a;
  logic [COLUMNS*PAIR_BITS-1:0] pairs, b_q, b;
  logic [COLS*SUM_BITS-1:0] sums;
  logic [1:0] b_valid_q;
  logic [BLOCK_DELAY-1:0] first_q;

  assign block_o = first_q[BLOCK_DELAY-1];

  always_ff @(posedge clk_i) begin
    b_valid_q <= {b_valid_q[0], age < rows};
    a_q       <= a_words_i;
    b_q       <= b_valid_q[1] ? pairs : '0;
    first_q   <= rst_ni ? BLOCK_DELAY'({first_q, first}) : '0;
  end

  gemm_pack #(
      .PAIRS (COLUMNS),
      .BITS  (BITS),
      .SIGNED(SIGNED),
      .PACK  (PACK)
  ) i_pack (
      .elements_i(b_words_i),
      .pairs_o   (pairs)
  );

  gemm_skew #(
      .LANES(ROWS),
      .BITS (BITS)
  ) i_a_skew (
      .clk_i,
      .data_i(a_q),
      .data_o(a)
  );

  gemm_skew #(
      .LANES(COLUMNS),
      .BITS (PAIR_BITS)
  ) i_b_skew (
      .clk_i,
      .data_i(b_q),
      .data_o(b)
  );

  gemm_held_array #(
      .ROWS      (ROWS),
      .COLUMNS   (COLUMNS),
      .BITS      (BITS),
      .SIGNED    (SIGNED),
      .SUM_BITS  (SUM_BITS),
      .PACK      (PACK),
      .DSP_MARGIN(DSP_MARGIN)
  ) i_array (
      .clk_i,
      .moving_i(a),
      .buses_i (b),
      .first_i (first_q[2]),
      .sums_o  (sums)
  );

  gemm_skew #(
      .LANES(COLUMNS),
      .BITS (PACK * SUM_BITS),
      .UNDO (1)
  ) i_deskew (
      .clk_i,
      .data_i(sums),
      .data_o(sums_o)
  );

  dse_delay #(
      .WIDTH (C_ADDR_BITS + SIZE_BITS + 2),
      .CYCLES(BLOCK_DELAY)
  ) i_block (
      .clk_i,
      .data_i({c_addr, m, adds, is_final}),
      .data_o({block_addr_o, block_rows_o, block_adds_o, block_final_o})
  );
endmodule
