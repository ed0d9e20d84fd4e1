// Feeds one step to gemm_held_array, in blocks of ROWS along K and COLS along the held axis, K
// fastest. The third axis streams past each block.
//
// A block lasts for its stream, rounded up both to GROUP and to LANES, and for at least BLOCK_GAP.
// Only a step's first block can be held up, until C has a buffer.
module gemm_held_sequencer #(
    parameter int  ROWS       = 16,
    parameter int  COLS       = 16,
    parameter int  GROUP      = 1,
    parameter int  LANES      = 1,
    parameter int  BLOCK_GAP  = 16,  // at least 4
    parameter int  SIZE_BITS  = 12,
    localparam int PHASE_BITS = GROUP > 1 ? $clog2(GROUP) : 1
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    // The next step. It can start in the cycle that the last one is done.
    input  logic                  loaded_i,
    input  logic [ SIZE_BITS-1:0] held_i,
    input  logic [ SIZE_BITS-1:0] k_i,
    input  logic [ SIZE_BITS-1:0] stream_i,
    input  logic                  first_k_i,
    input  logic                  last_k_i,
    output logic                  idle_o,
    output logic                  done_o,
    // A buffer for C
    output logic                  claim_o,
    input  logic                  claim_ready_i,
    // Each cycle of a block
    output logic                  feed_o,
    output logic                  first_o,
    output logic                  last_o,
    output logic                  in_group_o,     // of those that cover the stream
    output logic [PHASE_BITS-1:0] phase_o,
    output logic [ SIZE_BITS-1:0] age_o,          // stops at BLOCK_GAP - 1
    output logic [ SIZE_BITS-1:0] stream_left_o,
    output logic                  word_o,         // the stream starts a word of LANES
    // The block
    output logic [ SIZE_BITS-1:0] rows_o,         // that hold data
    output logic [ SIZE_BITS-1:0] cols_o,
    output logic                  deepest_o,      // it is the last along K
    output logic                  adds_o,         // to what C's buffer holds
    output logic                  final_o         // it completes the tile of C
);
  localparam int LANE_BITS = $clog2(LANES + 1);
  localparam int AGE_BITS = $clog2(BLOCK_GAP);

  logic running_q, needs_c_q, opening_q, streaming_q, flowing_q, old_q, last_col_q;
  logic first_k_q, last_k_q, ends_group, ends_word;
  logic [LANE_BITS-1:0] lane_q;
  logic [AGE_BITS-1:0] age_q;
  logic [SIZE_BITS-1:0] k_q, stream_q, k_left_q, held_left_q, stream;

  assign feed_o     = running_q && (!needs_c_q || claim_ready_i);
  assign claim_o    = running_q && needs_c_q;
  assign first_o    = feed_o && opening_q;
  assign word_o     = feed_o && streaming_q && lane_q == '0;
  assign in_group_o = feed_o && (streaming_q || phase_o != '0);
  assign ends_group = phase_o == PHASE_BITS'(GROUP - 1) || (phase_o == '0 && !streaming_q);
  assign ends_word  = lane_q == LANE_BITS'(LANES - 1) || (lane_q == '0 && !streaming_q);
  assign last_o     = old_q && !flowing_q && ends_group && ends_word;
  assign done_o     = last_o && deepest_o && last_col_q;
  assign idle_o     = !running_q || done_o;
  assign age_o      = SIZE_BITS'(age_q);
  assign rows_o     = deepest_o ? k_left_q : SIZE_BITS'(ROWS);
  assign cols_o     = last_col_q ? held_left_q : SIZE_BITS'(COLS);
  assign final_o    = deepest_o && last_col_q && last_k_q;
  assign stream     = idle_o ? stream_i : stream_q;

  always_ff @(posedge clk_i) begin
    if (feed_o) begin
      {needs_c_q, opening_q} <= '0;
      phase_o       <= ends_group ? '0 : phase_o + 1'b1;
      lane_q        <= ends_word ? '0 : lane_q + 1'b1;
      stream_left_o <= stream_left_o - 1'b1;
      streaming_q   <= flowing_q;  // which says that the stream goes on after this cycle
      if (stream_left_o == SIZE_BITS'(2)) flowing_q <= 1'b0;
      if (age_q == AGE_BITS'(BLOCK_GAP - 2)) old_q <= 1'b1;
      if (!old_q) age_q <= age_q + 1'b1;
    end
    if (last_o) begin
      k_left_q  <= deepest_o ? k_q : k_left_q - SIZE_BITS'(ROWS);
      deepest_o <= deepest_o ? k_q <= SIZE_BITS'(ROWS) : k_left_q <= SIZE_BITS'(2 * ROWS);
      adds_o    <= !(deepest_o && first_k_q);
      if (deepest_o) begin
        held_left_q <= held_left_q - SIZE_BITS'(COLS);
        last_col_q  <= held_left_q <= SIZE_BITS'(2 * COLS);
      end
    end
    if (last_o || idle_o) begin
      {phase_o, lane_q, age_q, old_q} <= '0;
      {opening_q, streaming_q}        <= '1;
      stream_left_o                   <= stream;
      flowing_q                       <= stream != SIZE_BITS'(1);
    end
    if (idle_o) begin
      {running_q, k_q, stream_q}       <= {loaded_i, k_i, stream_i};
      {needs_c_q, first_k_q, last_k_q} <= {first_k_i, first_k_i, last_k_i};
      adds_o                           <= !first_k_i;
      k_left_q                         <= k_i;
      deepest_o                        <= k_i <= SIZE_BITS'(ROWS);
      held_left_q                      <= held_i;
      last_col_q                       <= held_i <= SIZE_BITS'(COLS);
    end
    if (!rst_ni) {running_q, old_q} <= '0;
  end
endmodule
