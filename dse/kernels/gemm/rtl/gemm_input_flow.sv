// The input-stationary dataflow: each column of the array holds ROWS elements of a row of A while
// columns of B stream past, and gives that row of C, an element a cycle.
//
// Rows of A are read one a cycle, so with PACK = 2 a pair takes two, and so does each hop.
module gemm_input_flow #(
    parameter int ROWS        = 16,
    parameter int COLS        = 16,
    parameter int BITS        = 8,
    parameter bit SIGNED      = 1,
    parameter int SUM_BITS    = 20,
    parameter int PACK        = 1,
    parameter int GROUP       = 16,
    parameter int BANKS       = 1,
    parameter int BLOCK_GAP   = 16,
    parameter bit DSP_MARGIN  = 0,
    parameter int A_ROW_WORDS = 4,
    parameter int B_ROW_WORDS = 2,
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
    input  logic [BANKS*GROUP*BITS-1:0] b_words_i,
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
  // From the first feed of a word of C to its announcement to C's buffer.
  localparam int BLOCK_DELAY = ROWS + COLS + 2 + PACK + 2 * DSP_MARGIN;

  logic idle, feed, first, last, in_group, word, deepest, adds, is_final;
  logic [$clog2(GROUP)-1:0] phase;
  logic [SIZE_BITS-1:0] age, rows, cols, n_left;
  logic [C_ADDR_BITS-1:0] c_addr;

  assign starts_o = loaded_i && idle;

  gemm_held_sequencer #(
      .ROWS     (ROWS),
      .COLS     (COLS),
      .GROUP    (GROUP),
      .LANES    (COLS),
      .BLOCK_GAP(BLOCK_GAP),
      .SIZE_BITS(SIZE_BITS)
  ) i_sequencer (
      .held_i       (m_i),
      .stream_i     (n_i),
      .idle_o       (idle),
      .done_o       (frees_o),
      .feed_o       (feed),
      .first_o      (first),
      .last_o       (last),
      .in_group_o   (in_group),
      .phase_o      (phase),
      .age_o        (age),
      .stream_left_o(n_left),
      .word_o       (word),
      .rows_o       (rows),
      .cols_o       (cols),
      .deepest_o    (deepest),
      .adds_o       (adds),
      .final_o      (is_final),
      .*
  );

  gemm_walker #(
      .BITS  (A_ADDR_BITS),
      .OUTER (COLS * A_ROW_WORDS),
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
      .OUTER (0),
      .MIDDLE(B_ROW_WORDS * GROUP),
      .INNER (1)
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
      .OUTER (COLS * ROW_WORDS),
      .MIDDLE(0),
      .INNER (1)
  ) i_c_addr (
      .clk_i,
      .clear_i (idle),
      .inner_i (word),
      .middle_i(last),
      .outer_i (deepest),
      .addr_o  (c_addr)
  );

  // Operands reach the array 2 + PACK cycles after their addresses.
  logic [ROWS*BITS-1:0] a_word, transposed, b;
  logic [ROWS*PACK*BITS-1:0] neighbours;
  logic [ROWS*PAIR_BITS-1:0] pairs, a_q, a;
  logic [COLS*SUM_BITS-1:0] sums, streams;
  logic [1:0] a_valid_q;
  logic [PACK+1:0] first_q;
  logic [BLOCK_DELAY-1:0] word_q;

  assign a_word  = a_valid_q[1] ? a_words_i : '0;
  assign block_o = word_q[BLOCK_DELAY-1];

  always_ff @(posedge clk_i) begin
    a_valid_q <= {a_valid_q[0], age < cols};
    a_q       <= pairs;
    first_q   <= {first_q[PACK:0], first};
    word_q    <= rst_ni ? BLOCK_DELAY'({word_q, word}) : '0;
  end

  if (PACK == 1) begin : gen_single
    assign {neighbours, b, streams} = {a_word, transposed, sums};
  end else begin : gen_packed
    logic [ROWS*BITS-1:0] earlier_q;

    always_ff @(posedge clk_i) {earlier_q, b} <= {a_word, transposed};

    for (genvar i = 0; i < ROWS; i++) begin : gen_pair
      assign neighbours[2*i*BITS+:2*BITS] = {a_word[i*BITS+:BITS], earlier_q[i*BITS+:BITS]};
    end
    for (genvar j = 0; j < COLS; j = j + 2) begin : gen_stagger
      logic [SUM_BITS-1:0] odd_q;
      always_ff @(posedge clk_i) odd_q <= sums[(j+1)*SUM_BITS+:SUM_BITS];
      assign streams[j*SUM_BITS+:2*SUM_BITS] = {odd_q, sums[j*SUM_BITS+:SUM_BITS]};
    end
  end

  gemm_pack #(
      .PAIRS (ROWS),
      .BITS  (BITS),
      .SIGNED(SIGNED),
      .PACK  (PACK)
  ) i_pack (
      .elements_i(neighbours),
      .pairs_o   (pairs)
  );

  gemm_skew #(
      .LANES(ROWS),
      .BITS (PAIR_BITS)
  ) i_skew (
      .clk_i,
      .data_i(a_q),
      .data_o(a)
  );

  gemm_transpose #(
      .ROWS     (ROWS),
      .GROUP    (GROUP),
      .BANKS    (BANKS),
      .BITS     (BITS),
      .SIZE_BITS(SIZE_BITS)
  ) i_transpose (
      .clk_i,
      .valid_i(in_group),
      .phase_i(phase),
      .rows_i (rows),
      .words_i(b_words_i),
      .a_o    (transposed)
  );

  gemm_held_array #(
      .ROWS      (ROWS),
      .COLUMNS   (COLUMNS),
      .BITS      (BITS),
      .SIGNED    (SIGNED),
      .SUM_BITS  (SUM_BITS),
      .PACK      (PACK),
      .ROW_BUSES (1),
      .HOP       (PACK),
      .DSP_MARGIN(DSP_MARGIN)
  ) i_array (
      .clk_i,
      .moving_i(b),
      .buses_i (a),
      .first_i (first_q[PACK+1]),
      .sums_o  (sums)
  );

  gemm_rotator #(
      .LANES   (COLS),
      .SUM_BITS(SUM_BITS)
  ) i_rotator (
      .clk_i,
      .start_i(word_q[BLOCK_DELAY-COLS]),
      .sums_i (streams),
      .word_o (sums_o)
  );

  dse_delay #(
      .WIDTH (C_ADDR_BITS + SIZE_BITS + 2),
      .CYCLES(BLOCK_DELAY)
  ) i_block (
      .clk_i,
      .data_i({c_addr, cols, adds, is_final && n_left <= SIZE_BITS'(COLS)}),
      .data_o({block_addr_o, block_rows_o, block_adds_o, block_final_o})
  );
endmodule
