// Feeds one step to the array, in blocks of ROWS x COLS results and groups of GROUP along K.
//
// Only a block's closing group can be held up: until the block before has drained, and until C has
// a buffer. Claiming that buffer so late lets a block's work overlap the store that frees it.
module gemm_sequencer #(
    parameter int ROWS        = 16,
    parameter int COLS        = 16,
    parameter int GROUP       = 16,
    parameter int BLOCK_GAP   = 16,  // fewest cycles between two closing groups
    parameter int FREE_LEAD   = 6,   // at most GROUP - 2
    parameter int A_ROW_WORDS = 4,
    parameter int ROW_WORDS   = 2,   // of B and C
    parameter int A_ADDR_BITS = 7,
    parameter int B_ADDR_BITS = 7,
    parameter int C_ADDR_BITS = 6,
    parameter int SIZE_BITS   = 12
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    // The next step. It can start in the cycle that the last one is done.
    input  logic                      loaded_i,
    input  logic [     SIZE_BITS-1:0] m_i,
    input  logic [     SIZE_BITS-1:0] k_i,
    input  logic [     SIZE_BITS-1:0] n_i,
    input  logic                      first_k_i,
    output logic                      starts_o,
    output logic                      frees_o,    // FREE_LEAD cycles before done_o
    output logic                      done_o,
    // A buffer for C
    output logic                      claim_o,
    input  logic                      claim_ready_i,
    // One column of A and one row of B a cycle
    output logic                      feed_o,
    output logic [ $clog2(GROUP)-1:0] phase_o,
    output logic [   A_ADDR_BITS-1:0] a_addr_o,
    output logic [   B_ADDR_BITS-1:0] b_addr_o,
    output logic                      b_valid_o,  // low in the padding of K
    output logic                      first_o,
    output logic                      last_o,
    // The block that they belong to
    output logic [$clog2(ROWS+1)-1:0] rows_o,
    output logic [   C_ADDR_BITS-1:0] c_addr_o
);
  localparam int PHASE_BITS = $clog2(GROUP);
  localparam int ROW_BITS = $clog2(ROWS + 1);
  localparam int GAP_BITS = $clog2(BLOCK_GAP);

  logic running_q, opening_q, closing_q, needs_c_q, last_row_q, last_col_q;
  logic idle, at_gate, drained, ends_group, last_block;
  logic [GAP_BITS-1:0] gap_q;
  logic [SIZE_BITS-1:0] k_q, n_q, m_left_q, k_left_q, n_left_q;
  logic [A_ADDR_BITS-1:0] a_block_q, a_group_q, a_block;
  logic [B_ADDR_BITS-1:0] b_block_q, b_block;
  logic [C_ADDR_BITS-1:0] c_row_q, c_row;

  assign idle       = !running_q || done_o;
  assign starts_o   = loaded_i && idle;
  assign at_gate    = running_q && closing_q && phase_o == '0;
  assign drained    = gap_q == '0;
  assign claim_o    = at_gate && drained && needs_c_q;
  assign feed_o     = at_gate ? drained && (!needs_c_q || claim_ready_i) : running_q;
  assign ends_group = &phase_o;
  assign first_o    = feed_o && opening_q;
  assign last_o     = ends_group && closing_q;
  assign last_block = last_row_q && last_col_q;
  assign done_o     = last_o && last_block;
  assign frees_o    = phase_o == PHASE_BITS'(GROUP - 1 - FREE_LEAD) && closing_q && last_block;
  assign b_valid_o  = feed_o && SIZE_BITS'(phase_o) < k_left_q;
  assign a_addr_o   = a_group_q | A_ADDR_BITS'(phase_o);
  assign rows_o     = last_row_q ? ROW_BITS'(m_left_q) : ROW_BITS'(ROWS);

  // Where the next block starts.
  assign a_block = last_col_q ? a_block_q + A_ADDR_BITS'(A_ROW_WORDS * GROUP) : a_block_q;
  assign b_block = last_col_q ? '0 : b_block_q + 1'b1;
  assign c_row   = c_row_q + C_ADDR_BITS'(ROWS * ROW_WORDS);

  always_ff @(posedge clk_i) begin
    if (!drained) gap_q <= gap_q - 1'b1;
    if (feed_o) begin
      opening_q <= 1'b0;
      phase_o   <= phase_o + PHASE_BITS'(1);
      b_addr_o  <= b_addr_o + B_ADDR_BITS'(ROW_WORDS);
      if (at_gate) {gap_q, needs_c_q} <= {GAP_BITS'(BLOCK_GAP - 1), 1'b0};
    end
    if (ends_group) begin
      k_left_q  <= k_left_q - SIZE_BITS'(GROUP);
      closing_q <= k_left_q <= SIZE_BITS'(2 * GROUP);
      a_group_q <= a_group_q + A_ADDR_BITS'(GROUP);
    end
    if (last_o) begin
      opening_q  <= 1'b1;
      k_left_q   <= k_q;
      closing_q  <= k_q <= SIZE_BITS'(GROUP);
      a_block_q  <= a_block;
      a_group_q  <= a_block;
      b_block_q  <= b_block;
      b_addr_o   <= b_block;
      c_addr_o   <= last_col_q ? c_row : c_addr_o + 1'b1;
      n_left_q   <= last_col_q ? n_q : n_left_q - SIZE_BITS'(COLS);
      last_col_q <= last_col_q ? n_q <= SIZE_BITS'(COLS) : n_left_q <= SIZE_BITS'(2 * COLS);
      if (last_col_q) begin
        c_row_q    <= c_row;
        m_left_q   <= m_left_q - SIZE_BITS'(ROWS);
        last_row_q <= m_left_q <= SIZE_BITS'(2 * ROWS);
      end
    end
    if (idle) begin
      running_q  <= loaded_i;
      opening_q  <= 1'b1;
      k_q        <= k_i;
      n_q        <= n_i;
      k_left_q   <= k_i;
      closing_q  <= k_i <= SIZE_BITS'(GROUP);
      needs_c_q  <= first_k_i;
      m_left_q   <= m_i;
      n_left_q   <= n_i;
      last_row_q <= m_i <= SIZE_BITS'(ROWS);
      last_col_q <= n_i <= SIZE_BITS'(COLS);
      {a_block_q, a_group_q, b_block_q, b_addr_o, c_row_q, c_addr_o} <= '0;
    end
    if (!rst_ni) {running_q, phase_o, gap_q} <= '0;
  end
endmodule
