// The output-stationary dataflow: from the operand buffers, through the array, to C's buffer.
module gemm_sum_flow #(
    parameter int  ROWS        = 16,
    parameter int  COLS        = 16,
    parameter int  A_BITS      = 8,
    parameter bit  A_SIGNED    = 1,
    parameter int  B_BITS      = 8,
    parameter bit  B_SIGNED    = 1,
    parameter int  SUM_BITS    = 22,
    parameter int  PACK        = 1,
    parameter int  GROUP       = 16,
    parameter int  BANKS       = 1,
    parameter int  BLOCK_GAP   = 16,
    parameter int  FREE_LEAD   = 6,
    parameter bit  DSP_MARGIN  = 0,
    parameter int  A_ROW_WORDS = 4,
    parameter int  ROW_WORDS   = 2,
    parameter int  A_ADDR_BITS = 7,
    parameter int  B_ADDR_BITS = 7,
    parameter int  C_ADDR_BITS = 6,
    parameter int  SIZE_BITS   = 12,
    localparam int A_WIDTH     = BANKS * GROUP * A_BITS,
    localparam int ROW_BITS    = $clog2(ROWS + 1)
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
    input  logic [      A_WIDTH-1:0] a_words_i,
    input  logic [  COLS*B_BITS-1:0] b_words_i,
    // C's buffer, and blocks of sums as it takes them
    output logic                     claim_o,
    input  logic                     claim_ready_i,
    output logic                     block_o,
    output logic [  C_ADDR_BITS-1:0] block_addr_o,
    output logic [     ROW_BITS-1:0] block_rows_o,
    output logic                     block_adds_o,
    output logic                     block_final_o,
    output logic [COLS*SUM_BITS-1:0] sums_o
);
  localparam int COLUMNS = COLS / PACK;
  localparam int PAIR_BITS = PACK * (B_BITS + 1) - 1;
  // From a block's last feed to its announcement to C's buffer.
  localparam int BLOCK_DELAY = COLUMNS + 4 + 2 * DSP_MARGIN;

  logic done, feed, b_valid, first, last;
  logic [$clog2(GROUP)-1:0] phase;
  logic [C_ADDR_BITS-1:0] c_addr;
  logic [ROW_BITS-1:0] rows;

  gemm_sequencer #(
      .ROWS       (ROWS),
      .COLS       (COLS),
      .GROUP      (GROUP),
      .BLOCK_GAP  (BLOCK_GAP),
      .FREE_LEAD  (FREE_LEAD),
      .A_ROW_WORDS(A_ROW_WORDS),
      .ROW_WORDS  (ROW_WORDS),
      .A_ADDR_BITS(A_ADDR_BITS),
      .B_ADDR_BITS(B_ADDR_BITS),
      .C_ADDR_BITS(C_ADDR_BITS),
      .SIZE_BITS  (SIZE_BITS)
  ) i_sequencer (
      .done_o   (done),
      .feed_o   (feed),
      .phase_o  (phase),
      .b_valid_o(b_valid),
      .first_o  (first),
      .last_o   (last),
      .rows_o   (rows),
      .c_addr_o (c_addr),
      .*
  );

  // Operands reach the array three cycles after their addresses.
  logic [ROWS*A_BITS-1:0] a;
  logic [COLUMNS*PAIR_BITS-1:0] pairs, b_q;
  logic [1:0] b_valid_q;
  logic [2:0] first_q;
  logic [BLOCK_DELAY-1:0] last_q;
  logic first_k_q, last_k_q;

  assign block_o = last_q[BLOCK_DELAY-1];

  always_ff @(posedge clk_i) begin
    b_valid_q <= {b_valid_q[0], b_valid};
    b_q       <= b_valid_q[1] ? pairs : '0;
    first_q   <= {first_q[1:0], first};
    last_q    <= rst_ni ? BLOCK_DELAY'({last_q, last}) : '0;
    if (starts_o) {first_k_q, last_k_q} <= {first_k_i, last_k_i};
  end

  gemm_transpose #(
      .ROWS     (ROWS),
      .GROUP    (GROUP),
      .BANKS    (BANKS),
      .BITS     (A_BITS),
      .SIZE_BITS(ROW_BITS)
  ) i_transpose (
      .clk_i,
      .valid_i(feed),
      .phase_i(phase),
      .rows_i (rows),
      .words_i(a_words_i),
      .a_o    (a)
  );

  gemm_pack #(
      .PAIRS (COLUMNS),
      .BITS  (B_BITS),
      .SIGNED(B_SIGNED),
      .PACK  (PACK)
  ) i_pack (
      .elements_i(b_words_i),
      .pairs_o   (pairs)
  );

  gemm_array #(
      .ROWS      (ROWS),
      .COLS      (COLS),
      .A_BITS    (A_BITS),
      .A_SIGNED  (A_SIGNED),
      .B_BITS    (B_BITS),
      .B_SIGNED  (B_SIGNED),
      .SUM_BITS  (SUM_BITS),
      .PACK      (PACK),
      .DSP_MARGIN(DSP_MARGIN)
  ) i_array (
      .clk_i,
      .a_i    (a),
      .b_i    (b_q),
      .first_i(first_q[2]),
      .last_i (last_q[2]),
      .sums_o
  );

  dse_delay #(
      .WIDTH (C_ADDR_BITS + ROW_BITS + 2),
      .CYCLES(BLOCK_DELAY)
  ) i_block (
      .clk_i,
      .data_i({c_addr, rows, !first_k_q, done && last_k_q}),
      .data_o({block_addr_o, block_rows_o, block_adds_o, block_final_o})
  );
endmodule
