// One engine's output: from beats of results to bus words, which start with their row.
module stencil_outlet #(
    localparam int PAR       = stencil::PAR,
    localparam int BITS      = stencil::OUT_BITS,
    localparam int BUS_BYTES = stencil::BUS_BYTES,
    localparam int LANE_BITS = $clog2(PAR + 1)
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   valid_i,
    output logic                   ready_o,
    input  logic [   PAR*BITS-1:0] cells_i,
    input  logic [  LANE_BITS-1:0] skip_i,
    input  logic [  LANE_BITS-1:0] tail_i,
    input  logic                   last_i,
    output logic                   valid_o,
    input  logic                   ready_i,
    output logic [8*BUS_BYTES-1:0] data_o,
    output logic                   last_o
);
  localparam int BYTES = stencil::OUT_BYTES, SHIFT = $clog2(BYTES), SIZE_BITS = 16;

  logic [8*PAR*BYTES-1:0] beat;
  logic [8*BUS_BYTES-1:0] word;
  logic [BUS_BYTES-1:0] unused_keep;
  logic word_valid, word_ready, word_last, unused_first;

  dse_widen #(.COUNT(PAR), .BITS(BITS), .BYTES(BYTES), .SIGNED(stencil::OUT_SIGNED)) i_widen (
      .values_i(cells_i), .bytes_o(beat)
  );

  dse_gearbox #(
      .IN_BYTES  (PAR * BYTES),
      .OUT_BYTES (BUS_BYTES),
      .LANE_BYTES(BYTES < BUS_BYTES ? BYTES : BUS_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_gearbox (
      .data_i (beat),
      .skip_i (SIZE_BITS'(skip_i) << SHIFT),
      .lead_i (SIZE_BITS'(0)),
      .tail_i (SIZE_BITS'(tail_i) << SHIFT),
      .first_o(unused_first),
      .valid_o(word_valid),
      .ready_i(word_ready),
      .data_o (word),
      .keep_o (unused_keep),
      .last_o (word_last),
      .*
  );

  dse_deep_fifo #(
      .WIDTH(8 * BUS_BYTES + 1),
      .DEPTH(stencil::OUT_WORDS),
      .STYLE(stencil::QUEUE_MEMORY)
  ) i_words (
      .valid_i(word_valid),
      .ready_o(word_ready),
      .data_i ({word, word_last}),
      .data_o ({data_o, last_o}),
      .*
  );
endmodule
