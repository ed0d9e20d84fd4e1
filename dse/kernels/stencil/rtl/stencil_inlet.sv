// One engine's input: from the bus words of its rows to beats of cells.
module stencil_inlet #(
    localparam int PAR       = stencil::PAR,
    localparam int BITS      = stencil::CELL_BITS,
    localparam int BUS_BYTES = stencil::BUS_BYTES,
    localparam int BYTE_BITS = $clog2(BUS_BYTES + 1)
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   valid_i,
    output logic                   ready_o,
    input  logic [8*BUS_BYTES-1:0] data_i,
    input  logic [  BYTE_BITS-1:0] skip_i,
    input  logic [  BYTE_BITS-1:0] tail_i,
    input  logic                   last_i,      // of its span
    input  logic                   ends_row_i,  // that span does
    output logic                   valid_o,
    input  logic                   ready_i,
    output logic [   PAR*BITS-1:0] cells_o
);
  localparam int BYTES = stencil::CELL_BYTES, LANE_BITS = $clog2(PAR + 1);

  logic word_valid, word_ready, word_last, word_ends_row, ends_row_q;
  logic [8*BUS_BYTES-1:0] word;
  logic [BYTE_BITS-1:0] skip, tail;

  dse_deep_fifo #(
      .WIDTH(8 * BUS_BYTES + 2 * BYTE_BITS + 2),
      .DEPTH(stencil::IN_WORDS),
      .STYLE(stencil::QUEUE_MEMORY)
  ) i_words (
      .data_i ({data_i, skip_i, tail_i, last_i, ends_row_i}),
      .valid_o(word_valid),
      .ready_i(word_ready),
      .data_o ({word, skip, tail, word_last, word_ends_row}),
      .*
  );

  logic beat_valid, beat_ready, beat_last, unused_first;
  logic [8*PAR*BYTES-1:0] beat;
  logic [PAR*BYTES-1:0] keep;
  logic [PAR*BITS-1:0] cells;
  logic [LANE_BITS-1:0] count;

  dse_gearbox #(
      .IN_BYTES  (BUS_BYTES),
      .OUT_BYTES (PAR * BYTES),
      .LANE_BYTES(BYTES < BUS_BYTES ? BYTES : BUS_BYTES),
      .SIZE_BITS (16)
  ) i_gearbox (
      .clk_i,
      .rst_ni,
      .valid_i(word_valid),
      .ready_o(word_ready),
      .data_i (word),
      .skip_i (16'(skip)),
      .lead_i (16'd0),
      .tail_i (16'(tail)),
      .last_i (word_last),
      .first_o(unused_first),
      .valid_o(beat_valid),
      .ready_i(beat_ready),
      .data_o (beat),
      .keep_o (keep),
      .last_o (beat_last)
  );

  always_ff @(posedge clk_i) if (word_valid && word_ready) ends_row_q <= word_ends_row;

  always_comb begin
    count = '0;
    for (int lane = 0; lane < PAR; lane++) begin
      cells[lane*BITS+:BITS] = beat[8*lane*BYTES+:BITS];
      if (keep[lane*BYTES]) count = LANE_BITS'(lane + 1);
    end
  end

  logic joined_valid, joined_ready;
  logic [PAR*BITS-1:0] joined;

  if (stencil::X_MODE == stencil::PERIODIC && PAR > 1) begin : gen_join
    logic part_valid, part_ready, part_last;
    logic [PAR*BITS-1:0] part;
    logic [LANE_BITS-1:0] part_count;

    dse_fifo #(
        .WIDTH(PAR * BITS + LANE_BITS + 1)
    ) i_parts (
        .clk_i,
        .rst_ni,
        .valid_i(beat_valid),
        .ready_o(beat_ready),
        .data_i ({cells, count, beat_last && ends_row_q}),
        .valid_o(part_valid),
        .ready_i(part_ready),
        .data_o ({part, part_count, part_last})
    );

    stencil_joiner i_joiner (
        .clk_i,
        .rst_ni,
        .valid_i(part_valid),
        .ready_o(part_ready),
        .cells_i(part),
        .count_i(part_count),
        .last_i (part_last),
        .valid_o(joined_valid),
        .ready_i(joined_ready),
        .cells_o(joined)
    );
  end else begin : gen_whole
    assign {joined_valid, beat_ready, joined} = {beat_valid, joined_ready, cells};
  end

  dse_fifo #(
      .WIDTH(PAR * BITS)
  ) i_beats (
      .valid_i(joined_valid),
      .ready_o(joined_ready),
      .data_i (joined),
      .data_o (cells_o),
      .*
  );

  logic unused;
  assign unused = ^{beat, keep, count, beat_last, ends_row_q};
endmodule
