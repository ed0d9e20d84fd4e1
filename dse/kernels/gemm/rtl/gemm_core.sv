// The tile buffers, and the array between them: steps and rows of A and B in, tiles of C out.
module gemm_core #(
    parameter int ROWS        = 16,
    parameter int COLS        = 16,
    parameter int DATAFLOW    = 0,  // the PEs hold sums (0), B (1) or A (2)
    parameter int PACK        = 1,
    parameter int A_BITS      = 8,  // buffers hold whole bytes
    parameter bit A_SIGNED    = 1,
    parameter int B_BITS      = 8,
    parameter bit B_SIGNED    = 1,
    parameter int SUM_BITS    = 22,
    parameter int C_BITS      = 32,
    parameter int A_IN_BYTES  = 16,
    parameter int B_IN_BYTES  = 16,
    parameter int BUFFERS     = 2,
    parameter int GROUP       = 16,
    parameter int BANKS       = 1,
    parameter int BLOCK_GAP   = 16,
    parameter int FREE_LEAD   = 6,
    parameter bit DSP_MARGIN  = 0,
    parameter int A_ROW_WORDS = 4,
    parameter int ROW_WORDS   = 2,
    parameter int B_ROW_WORDS = ROW_WORDS,
    parameter int A_DEPTH     = 128,
    parameter int B_DEPTH     = 128,
    parameter int C_DEPTH     = 64,
    parameter int C_ADDR_BITS = 6,
    parameter int SIZE_BITS   = 12
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    // The next step
    input  logic                   step_valid_i,
    input  logic [  SIZE_BITS-1:0] step_m_i,
    input  logic [  SIZE_BITS-1:0] step_k_i,
    input  logic [  SIZE_BITS-1:0] step_n_i,
    input  logic                   first_k_i,
    input  logic                   last_k_i,
    input  logic                   new_a_i,
    input  logic                   new_b_i,
    output logic                   step_starts_o,
    output logic                   step_frees_o,  // new operands could no longer overtake its reads
    // Rows of A, and of B, as dse_axi_reader gives them
    input  logic [            1:0] valid_i,  // A's is bit 1
    output logic [            1:0] ready_o,
    input  logic [8*A_IN_BYTES-1:0] a_data_i,
    input  logic [8*B_IN_BYTES-1:0] b_data_i,
    input  logic [2*SIZE_BITS-1:0] skip_i,
    input  logic [2*SIZE_BITS-1:0] tail_i,
    input  logic [            1:0] last_i,
    input  logic [            1:0] last_row_i,
    // Tiles of C: claimed here, then read and released by the storer
    output logic                   claim_o,
    input  logic                   claim_ready_i,
    output logic                   c_fresh_o,
    input  logic                   c_release_i,
    input  logic [C_ADDR_BITS-1:0] c_addr_i,
    output logic [COLS*C_BITS-1:0] c_word_o
);
  localparam int A_HELD = (A_BITS + 7) / 8 * 8, B_HELD = (B_BITS + 7) / 8 * 8;
  localparam int A_ADDR_BITS = A_DEPTH > 1 ? $clog2(A_DEPTH) : 1;
  localparam int B_ADDR_BITS = B_DEPTH > 1 ? $clog2(B_DEPTH) : 1;
  localparam int ROW_BITS = DATAFLOW == 0 ? $clog2(ROWS + 1) : SIZE_BITS;
  // An operand whose rows in memory go along the array's rows is banked, for gemm_transpose.
  localparam bit A_BANKED = DATAFLOW == 0, B_BANKED = DATAFLOW == 2;
  localparam int A_LANES = A_BANKED ? BANKS * GROUP : ROWS;
  localparam int B_LANES = B_BANKED ? BANKS * GROUP : COLS;

  logic a_fresh, b_fresh, loaded;
  logic [A_ADDR_BITS-1:0] a_addr;
  logic [B_ADDR_BITS-1:0] b_addr;
  logic [A_LANES*A_HELD-1:0] a_held;
  logic [A_LANES*A_BITS-1:0] a_words;
  logic [B_LANES*B_HELD-1:0] b_held;
  logic [B_LANES*B_BITS-1:0] b_words;
  logic unused_padding;

  if (A_HELD == A_BITS && B_HELD == B_BITS) begin : gen_whole_bytes
    assign {a_words, b_words} = {a_held, b_held};
  end else begin : gen_narrowed
    always_comb begin
      for (int i = 0; i < A_LANES; i++) a_words[i*A_BITS+:A_BITS] = a_held[i*A_HELD+:A_BITS];
      for (int i = 0; i < B_LANES; i++) b_words[i*B_BITS+:B_BITS] = b_held[i*B_HELD+:B_BITS];
    end
  end
  assign loaded = step_valid_i && (a_fresh || !new_a_i) && (b_fresh || !new_b_i);
  assign unused_padding = ^{a_held, b_held};

  gemm_operand_buffer #(
      .BUS_BYTES    (A_IN_BYTES),
      .ELEMENT_BYTES(A_HELD / 8),
      .WORD_BYTES   ((A_BANKED ? GROUP : ROWS) * A_HELD / 8),
      .ROW_WORDS    (A_ROW_WORDS),
      .BLOCK_ROWS   (A_BANKED ? ROWS : 1),
      .BANK_ROWS    (A_BANKED ? GROUP : 1),
      .BANKS        (A_BANKED ? BANKS : 1),
      .DEPTH        (A_DEPTH),
      .ADDR_BITS    (A_ADDR_BITS),
      .BUFFERS      (BUFFERS),
      .SIZE_BITS    (SIZE_BITS)
  ) i_a (
      .clk_i,
      .rst_ni,
      .valid_i   (valid_i[1]),
      .ready_o   (ready_o[1]),
      .data_i    (a_data_i),
      .skip_i    (skip_i[SIZE_BITS+:SIZE_BITS]),
      .tail_i    (tail_i[SIZE_BITS+:SIZE_BITS]),
      .last_i    (last_i[1]),
      .last_row_i(last_row_i[1]),
      .fresh_o   (a_fresh),
      .take_i    (step_starts_o && new_a_i),
      .addr_i    (a_addr),
      .words_o   (a_held)
  );

  gemm_operand_buffer #(
      .BUS_BYTES    (B_IN_BYTES),
      .ELEMENT_BYTES(B_HELD / 8),
      .WORD_BYTES   ((B_BANKED ? GROUP : COLS) * B_HELD / 8),
      .ROW_WORDS    (B_ROW_WORDS),
      .BLOCK_ROWS   (B_BANKED ? ROWS : 1),
      .BANK_ROWS    (B_BANKED ? GROUP : 1),
      .BANKS        (B_BANKED ? BANKS : 1),
      .DEPTH        (B_DEPTH),
      .ADDR_BITS    (B_ADDR_BITS),
      .BUFFERS      (BUFFERS),
      .SIZE_BITS    (SIZE_BITS)
  ) i_b (
      .clk_i,
      .rst_ni,
      .valid_i   (valid_i[0]),
      .ready_o   (ready_o[0]),
      .data_i    (b_data_i),
      .skip_i    (skip_i[0+:SIZE_BITS]),
      .tail_i    (tail_i[0+:SIZE_BITS]),
      .last_i    (last_i[0]),
      .last_row_i(last_row_i[0]),
      .fresh_o   (b_fresh),
      .take_i    (step_starts_o && new_b_i),
      .addr_i    (b_addr),
      .words_o   (b_held)
  );

  logic block, block_adds, block_final;
  logic [C_ADDR_BITS-1:0] block_addr;
  logic [ROW_BITS-1:0] block_rows;
  logic [COLS*SUM_BITS-1:0] sums;

  if (DATAFLOW == 0) begin : gen_output_stationary
    gemm_sum_flow #(
        .ROWS       (ROWS),
        .COLS       (COLS),
        .A_BITS     (A_BITS),
        .A_SIGNED   (A_SIGNED),
        .B_BITS     (B_BITS),
        .B_SIGNED   (B_SIGNED),
        .SUM_BITS   (SUM_BITS),
        .PACK       (PACK),
        .GROUP      (GROUP),
        .BANKS      (BANKS),
        .BLOCK_GAP  (BLOCK_GAP),
        .FREE_LEAD  (FREE_LEAD),
        .DSP_MARGIN (DSP_MARGIN),
        .A_ROW_WORDS(A_ROW_WORDS),
        .ROW_WORDS  (ROW_WORDS),
        .A_ADDR_BITS(A_ADDR_BITS),
        .B_ADDR_BITS(B_ADDR_BITS),
        .C_ADDR_BITS(C_ADDR_BITS),
        .SIZE_BITS  (SIZE_BITS)
    ) i_flow (
        .loaded_i     (loaded),
        .m_i          (step_m_i),
        .k_i          (step_k_i),
        .n_i          (step_n_i),
        .starts_o     (step_starts_o),
        .frees_o      (step_frees_o),
        .a_addr_o     (a_addr),
        .b_addr_o     (b_addr),
        .a_words_i    (a_words),
        .b_words_i    (b_words),
        .block_o      (block),
        .block_addr_o (block_addr),
        .block_rows_o (block_rows),
        .block_adds_o (block_adds),
        .block_final_o(block_final),
        .sums_o       (sums),
        .*
    );
  end else if (DATAFLOW == 1) begin : gen_weight_stationary
    gemm_weight_flow #(
        .ROWS       (ROWS),
        .COLS       (COLS),
        .BITS       (A_BITS),
        .SIGNED     (A_SIGNED),
        .SUM_BITS   (SUM_BITS),
        .PACK       (PACK),
        .BLOCK_GAP  (BLOCK_GAP),
        .DSP_MARGIN (DSP_MARGIN),
        .A_ROW_WORDS(A_ROW_WORDS),
        .ROW_WORDS  (ROW_WORDS),
        .A_ADDR_BITS(A_ADDR_BITS),
        .B_ADDR_BITS(B_ADDR_BITS),
        .C_ADDR_BITS(C_ADDR_BITS),
        .SIZE_BITS  (SIZE_BITS)
    ) i_flow (
        .loaded_i     (loaded),
        .m_i          (step_m_i),
        .k_i          (step_k_i),
        .n_i          (step_n_i),
        .starts_o     (step_starts_o),
        .frees_o      (step_frees_o),
        .a_addr_o     (a_addr),
        .b_addr_o     (b_addr),
        .a_words_i    (a_words),
        .b_words_i    (b_words),
        .block_o      (block),
        .block_addr_o (block_addr),
        .block_rows_o (block_rows),
        .block_adds_o (block_adds),
        .block_final_o(block_final),
        .sums_o       (sums),
        .*
    );
  end else begin : gen_input_stationary
    gemm_input_flow #(
        .ROWS       (ROWS),
        .COLS       (COLS),
        .BITS       (A_BITS),
        .SIGNED     (A_SIGNED),
        .SUM_BITS   (SUM_BITS),
        .PACK       (PACK),
        .GROUP      (GROUP),
        .BANKS      (BANKS),
        .BLOCK_GAP  (BLOCK_GAP),
        .DSP_MARGIN (DSP_MARGIN),
        .A_ROW_WORDS(A_ROW_WORDS),
        .B_ROW_WORDS(B_ROW_WORDS),
        .ROW_WORDS  (ROW_WORDS),
        .A_ADDR_BITS(A_ADDR_BITS),
        .B_ADDR_BITS(B_ADDR_BITS),
        .C_ADDR_BITS(C_ADDR_BITS),
        .SIZE_BITS  (SIZE_BITS)
    ) i_flow (
        .loaded_i     (loaded),
        .m_i          (step_m_i),
        .k_i          (step_k_i),
        .n_i          (step_n_i),
        .starts_o     (step_starts_o),
        .frees_o      (step_frees_o),
        .a_addr_o     (a_addr),
        .b_addr_o     (b_addr),
        .a_words_i    (a_words),
        .b_words_i    (b_words),
        .block_o      (block),
        .block_addr_o (block_addr),
        .block_rows_o (block_rows),
        .block_adds_o (block_adds),
        .block_final_o(block_final),
        .sums_o       (sums),
        .*
    );
  end

  gemm_result_buffer #(
      .COLS     (COLS),
      .SUM_BITS (SUM_BITS),
      .C_BITS   (C_BITS),
      .SIGNED   (A_SIGNED || B_SIGNED),
      .ROW_WORDS(ROW_WORDS),
      .DEPTH    (C_DEPTH),
      .ADDR_BITS(C_ADDR_BITS),
      .BUFFERS  (BUFFERS),
      .SIZE_BITS(ROW_BITS)
  ) i_c (
      .clk_i,
      .rst_ni,
      .block_i      (block),
      .block_addr_i (block_addr),
      .block_rows_i (block_rows),
      .block_adds_i (block_adds),
      .block_final_i(block_final),
      .sums_i       (sums),
      .fresh_o      (c_fresh_o),
      .release_i    (c_release_i),
      .addr_i       (c_addr_i),
      .word_o       (c_word_o)
  );
endmodule
