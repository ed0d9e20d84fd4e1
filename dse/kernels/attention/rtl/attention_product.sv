// One of a head's two products on a gemm_core: Q times K transposed, or P times V. It takes B for a
// whole head and A in blocks of ROWS rows, and gives the rows of C, COLS elements at a time.
module attention_product #(
    parameter bit  SECOND     = 0,
    localparam int COLS       = attention::COLS,
    localparam int SIZE_BITS  = attention::SIZE_BITS,
    localparam int C_BITS     = SECOND ? attention::C_SUM_BITS : attention::S_SUM_BITS,
    localparam int A_IN_BYTES = SECOND ? softmax::LANES * attention::P_BYTES : attention::BUS_BYTES
) (
    input  logic                              clk_i,
    input  logic                              rst_ni,
    input  logic                              start_i,
    input  logic [             SIZE_BITS-1:0] tokens_i,
    // Rows of A and of B, as gemm_core takes them
    input  logic [                       1:0] valid_i,
    output logic [                       1:0] ready_o,
    input  logic [          8*A_IN_BYTES-1:0] a_data_i,
    input  logic [8*attention::BUS_BYTES-1:0] b_data_i,
    input  logic [           2*SIZE_BITS-1:0] tail_i,
    input  logic [                       1:0] last_i,
    input  logic [                       1:0] last_row_i,
    output logic [                       1:0] took_o,  // so the next tile of it may come
    // Rows of C
    output logic                              c_valid_o,
    input  logic                              c_ready_i,
    output logic [           COLS*C_BITS-1:0] c_data_o,
    output logic [             SIZE_BITS-1:0] c_left_o,  // elements from here to the row's end
    output logic                              c_last_o
);
  localparam int ROW_WORDS = SECOND ? attention::C_ROW_WORDS : attention::S_ROW_WORDS;
  localparam int C_DEPTH = attention::ROWS * ROW_WORDS;
  localparam int ADDR_BITS = C_DEPTH > 1 ? $clog2(C_DEPTH) : 1;
  localparam logic [SIZE_BITS-1:0] ROWS = SIZE_BITS'(attention::ROWS);
  localparam logic [SIZE_BITS-1:0] DIM = SIZE_BITS'(attention::HEAD_DIM);

  logic [SIZE_BITS-1:0] width, step_rows, tile_rows, rows_q, left_q;
  logic [ADDR_BITS-1:0] addr_q, row_q, next_row;
  logic [COLS*C_BITS-1:0] word;
  logic [SIZE_BITS:0] notes;
  logic [1:0] claimed_q;
  logic [3:0] unused_flags;
  logic starts, new_head, claim, fresh, reading_q, begins, reads, ends_row, releases, room;

  assign width  = SECOND ? DIM : tokens_i;
  assign took_o = {starts, starts && new_head};

  dse_tile_axis #(.EXTENT_BITS(SIZE_BITS), .SIZE_BITS(SIZE_BITS)) i_steps (
      .clk_i, .extent_i(tokens_i), .tile_i(ROWS), .restart_i(start_i), .advance_i(starts),
      .size_o(step_rows), .first_o(new_head), .last_o(unused_flags[0])
  );
  dse_tile_axis #(.EXTENT_BITS(SIZE_BITS), .SIZE_BITS(SIZE_BITS)) i_tiles (
      .clk_i, .extent_i(tokens_i), .tile_i(ROWS), .restart_i(start_i), .advance_i(begins),
      .size_o(tile_rows), .first_o(unused_flags[1]), .last_o(unused_flags[2])
  );

  gemm_core #(
      .ROWS       (attention::ROWS),
      .COLS       (COLS),
      .A_BITS     (SECOND ? softmax::OUT_BITS : attention::QK_BITS),
      .A_SIGNED   (!SECOND || softmax::SIGNED != 0),
      .B_BITS     (SECOND ? attention::V_BITS : attention::QK_BITS),
      .SUM_BITS   (C_BITS),
      .C_BITS     (C_BITS),
      .A_IN_BYTES (A_IN_BYTES),
      .B_IN_BYTES (attention::BUS_BYTES),
      .GROUP      (SECOND ? attention::C_GROUP : attention::S_GROUP),
      .BANKS      (SECOND ? attention::C_BANKS : attention::S_BANKS),
      .FREE_LEAD  (SECOND ? attention::C_FREE_LEAD : attention::S_FREE_LEAD),
      .A_ROW_WORDS(SECOND ? attention::C_A_ROW_WORDS : attention::S_A_ROW_WORDS),
      .A_DEPTH    (SECOND ? attention::C_A_DEPTH : attention::S_A_DEPTH),
      .B_DEPTH    (SECOND ? attention::C_B_DEPTH : attention::S_B_DEPTH),
      .BLOCK_GAP  (attention::S_BLOCK_GAP),
      .DSP_MARGIN (attention::S_DSP_MARGIN != 0),
      .ROW_WORDS  (ROW_WORDS),
      .C_DEPTH    (C_DEPTH),
      .C_ADDR_BITS(ADDR_BITS),
      .SIZE_BITS  (SIZE_BITS)
  ) i_core (
      .step_valid_i (1'b1),
      .step_m_i     (step_rows),
      .step_k_i     (SECOND ? tokens_i : DIM),
      .step_n_i     (width),
      .first_k_i    (1'b1),
      .last_k_i     (1'b1),
      .new_a_i      (1'b1),
      .new_b_i      (new_head),
      .step_starts_o(starts),
      .step_frees_o (unused_flags[3]),
      .skip_i       ({2 * SIZE_BITS{1'b0}}),
      .claim_o      (claim),
      .claim_ready_i(!claimed_q[1]),
      .c_fresh_o    (fresh),
      .c_release_i  (releases),
      .c_addr_i     (addr_q),
      .c_word_o     (word),
      .*
  );

  assign begins   = fresh && !reading_q;
  assign reads    = reading_q && room;
  assign ends_row = left_q <= SIZE_BITS'(COLS);
  assign releases = reads && ends_row && rows_q == SIZE_BITS'(1);
  assign next_row = row_q + ADDR_BITS'(ROW_WORDS);

  always_ff @(posedge clk_i) begin
    if (reads) begin
      addr_q <= addr_q + 1'b1;
      left_q <= left_q - SIZE_BITS'(COLS);
      if (ends_row) {rows_q, left_q, row_q, addr_q} <= {rows_q - 1'b1, width, next_row, next_row};
    end
    if (!reading_q) {rows_q, left_q, row_q, addr_q} <= {tile_rows, width, {2 * ADDR_BITS{1'b0}}};
    reading_q <= begins || (reading_q && !releases);
    claimed_q <= claimed_q + 2'(claim && !claimed_q[1]) - 2'(releases);
    if (!rst_ni) {reading_q, claimed_q} <= '0;
  end

  dse_delay #(.WIDTH(SIZE_BITS + 1), .CYCLES(2)) i_notes (
      .clk_i, .data_i({left_q, ends_row}), .data_o(notes)
  );

  dse_credit_fifo #(
      .WIDTH(COLS * C_BITS + SIZE_BITS + 1)
  ) i_words (
      .clk_i,
      .rst_ni,
      .room_o   (room),
      .reserve_i(reads),
      .data_i   ({word, notes}),
      .valid_o  (c_valid_o),
      .ready_i  (c_ready_i),
      .data_o   ({c_data_o, c_left_o, c_last_o})
  );
endmodule
