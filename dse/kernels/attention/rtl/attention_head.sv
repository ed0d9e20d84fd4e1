// The engine for one head at a time: scores, softmax and context, each on a later block of queries
// than the next. Scores never leave it.
module attention_head #(
    localparam int SIZE_BITS = attention::SIZE_BITS,
    localparam int LANES     = softmax::LANES,
    localparam int OUT_BYTES =
        attention::OUT_BYTES * (attention::CONTEXT != 0 ? attention::COLS : LANES)
) (
    input  logic                              clk_i,
    input  logic                              rst_ni,
    input  logic                              start_i,
    input  logic [             SIZE_BITS-1:0] tokens_i,
    input  logic [                       5:0] shift_i,
    // Bus words. The bits of each vector are for V, Q and K, from the top.
    input  logic [                       2:0] valid_i,
    output logic [                       2:0] ready_o,
    input  logic [8*attention::BUS_BYTES-1:0] data_i,
    input  logic [             SIZE_BITS-1:0] tail_i,
    input  logic                              last_i,
    input  logic                              last_row_i,
    output logic [                       2:0] took_o,
    // Rows of the output
    output logic                              out_valid_o,
    input  logic                              out_ready_i,
    output logic [           8*OUT_BYTES-1:0] out_data_o,
    output logic                              out_last_o
);
  localparam int COLS = attention::COLS, SCORE = attention::SCORE_BITS, POWER = softmax::POWER_BITS;

  logic word_valid, word_ready, word_last;
  logic [COLS*SCORE-1:0] word;
  logic [SIZE_BITS-1:0] left;

  attention_product i_scores (
      .valid_i   (valid_i[1:0]),
      .ready_o   (ready_o[1:0]),
      .a_data_i  (data_i),
      .b_data_i  (data_i),
      .tail_i    ({2{tail_i}}),
      .last_i    ({2{last_i}}),
      .last_row_i({2{last_row_i}}),
      .took_o    (took_o[1:0]),
      .c_valid_o (word_valid),
      .c_ready_i (word_ready),
      .c_data_o  (word),
      .c_left_o  (left),
      .c_last_o  (word_last),
      .*
  );

  logic beat_valid, beat_ready, beat_last, score_valid, score_ready, score_last, unused_first;
  logic [LANES*SCORE-1:0] beat, scores, scores_q;
  logic [LANES-1:0] keep, present, present_q;
  logic [LANES*POWER-1:0] powers;

  dse_gearbox #(
      .IN_BYTES (COLS),
      .OUT_BYTES(LANES),
      .SIZE_BITS(SIZE_BITS),
      .BYTE     (SCORE)
  ) i_gearbox (
      .clk_i,
      .rst_ni,
      .valid_i(word_valid),
      .ready_o(word_ready),
      .data_i (word),
      .skip_i (SIZE_BITS'(0)),
      .lead_i (SIZE_BITS'(0)),
      .tail_i (left),
      .last_i (word_last),
      .first_o(unused_first),
      .valid_o(beat_valid),
      .ready_i(beat_ready),
      .data_o (beat),
      .keep_o (keep),
      .last_o (beat_last)
  );

  dse_fifo #(
      .WIDTH(LANES * (SCORE + 1) + 1)
  ) i_beats (
      .clk_i,
      .rst_ni,
      .valid_i(beat_valid),
      .ready_o(beat_ready),
      .data_i ({beat, keep, beat_last}),
      .valid_o(score_valid),
      .ready_i(score_ready),
      .data_o ({scores, present, score_last})
  );

  always_ff @(posedge clk_i) {scores_q, present_q} <= {scores, present};

  for (genvar i = 0; i < LANES; i++) begin : gen_lane
    attention_scale i_scale (
        .clk_i, .score_i(scores_q[i*SCORE+:SCORE]), .shift_i, .present_i(present_q[i]),
        .result_o(powers[i*POWER+:POWER])
    );
  end

  logic p_valid, p_ready, p_last;
  logic [LANES*softmax::OUT_BITS-1:0] probabilities;
  logic [8*LANES*attention::P_BYTES-1:0] p_data;

  softmax_core i_softmax (
      .clk_i,
      .rst_ni,
      .valid_i (score_valid),
      .ready_o (score_ready),
      .last_i  (score_last),
      .powers_i(powers),
      .valid_o (p_valid),
      .ready_i (p_ready),
      .data_o  (probabilities),
      .last_o  (p_last)
  );
  dse_widen #(
      .COUNT(LANES), .BITS(softmax::OUT_BITS), .BYTES(attention::P_BYTES),
      .SIGNED(softmax::SIGNED != 0)
  ) i_p (.values_i(probabilities), .bytes_o(p_data));

  if (attention::CONTEXT != 0) begin : gen_context
    localparam logic [SIZE_BITS-1:0] ROWS = SIZE_BITS'(attention::ROWS);
    localparam logic [SIZE_BITS-1:0] BEAT_BYTES = SIZE_BITS'(LANES * attention::P_BYTES);

    logic [COLS*attention::C_SUM_BITS-1:0] sums;
    logic [SIZE_BITS-1:0] rows, row_q, unused_left;
    logic [1:0] unused_flags;
    logic full_q, room, took, last_row, ends_row;  // full_q: a block of P waits to be taken

    assign p_ready  = room && !full_q;
    assign last_row = row_q == rows;
    assign ends_row = p_valid && p_ready && p_last;

    dse_tile_axis #(.EXTENT_BITS(SIZE_BITS), .SIZE_BITS(SIZE_BITS)) i_blocks (
        .clk_i, .extent_i(tokens_i), .tile_i(ROWS), .restart_i(start_i),
        .advance_i(ends_row && last_row), .size_o(rows), .first_o(unused_flags[0]),
        .last_o(unused_flags[1])
    );

    always_ff @(posedge clk_i) begin
      if (ends_row) row_q <= row_q + 1'b1;
      if (ends_row && last_row) full_q <= 1'b1;
      if (took || !rst_ni) begin
        full_q <= 1'b0;
        row_q  <= SIZE_BITS'(1);
      end
    end

    attention_product #(
        .SECOND(1)
    ) i_context (
        .valid_i   ({p_valid && !full_q, valid_i[2]}),
        .ready_o   ({room, ready_o[2]}),
        .a_data_i  (p_data),
        .b_data_i  (data_i),
        .tail_i    ({BEAT_BYTES, tail_i}),
        .last_i    ({p_last, last_i}),
        .last_row_i({last_row, last_row_i}),
        .took_o    ({took, took_o[2]}),
        .c_valid_o (out_valid_o),
        .c_ready_i (out_ready_i),
        .c_data_o  (sums),
        .c_left_o  (unused_left),
        .c_last_o  (out_last_o),
        .*
    );
    dse_widen #(
        .COUNT(COLS), .BITS(attention::C_SUM_BITS), .BYTES(attention::OUT_BYTES), .SIGNED(1)
    ) i_out (.values_i(sums), .bytes_o(out_data_o));
  end else begin : gen_scores
    logic unused_v;

    assign {out_valid_o, p_ready, out_data_o, out_last_o} = {p_valid, out_ready_i, p_data, p_last};
    assign {ready_o[2], took_o[2], unused_v} = {2'b00, valid_i[2]};
  end
endmodule
