// Softmax between two AXI4-Stream ports. A row that runs past the built length is cut there.
module softmax_unit #(
    localparam int LANES = softmax::LANES
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  s_axis_tvalid,
    output logic                                  s_axis_tready,
    input  logic [ 8*LANES*softmax::IN_BYTES-1:0] s_axis_tdata,
    input  logic                                  s_axis_tlast,
    output logic                                  m_axis_tvalid,
    input  logic                                  m_axis_tready,
    output logic [8*LANES*softmax::OUT_BYTES-1:0] m_axis_tdata,
    output logic                                  m_axis_tlast
);
  localparam int BITS = softmax::IN_BITS, POWER = softmax::POWER_BITS;
  localparam int COUNT_BITS = $clog2(softmax::BEATS + 1);

  logic [LANES*BITS-1:0] narrowed, logits, logits_q;
  logic [LANES*POWER-1:0] powers;
  logic [LANES*softmax::OUT_BITS-1:0] probabilities;
  logic [COUNT_BITS-1:0] count_q;
  logic ends_row, valid, ready, last, unused;

  assign ends_row = s_axis_tlast || count_q == COUNT_BITS'(softmax::BEATS - 1);
  assign unused   = ^s_axis_tdata;

  always_ff @(posedge clk_i) begin
    if (s_axis_tvalid && s_axis_tready) count_q <= ends_row ? '0 : count_q + 1'b1;
    if (!rst_ni) count_q <= '0;
    logits_q <= logits;
  end

  for (genvar i = 0; i < LANES; i++) begin : gen_lane
    assign narrowed[i*BITS+:BITS] = s_axis_tdata[8*i*softmax::IN_BYTES+:BITS];
    softmax_power i_power (.clk_i, .x_i(logits_q[i*BITS+:BITS]), .result_o(powers[i*POWER+:POWER]));
  end

  dse_fifo #(
      .WIDTH(LANES * BITS + 1)
  ) i_in (
      .clk_i,
      .rst_ni,
      .valid_i(s_axis_tvalid),
      .ready_o(s_axis_tready),
      .data_i ({narrowed, ends_row}),
      .valid_o(valid),
      .ready_i(ready),
      .data_o ({logits, last})
  );

  softmax_core i_core (
      .clk_i,
      .rst_ni,
      .valid_i (valid),
      .ready_o (ready),
      .last_i  (last),
      .powers_i(powers),
      .valid_o (m_axis_tvalid),
      .ready_i (m_axis_tready),
      .data_o  (probabilities),
      .last_o  (m_axis_tlast)
  );

  dse_widen #(
      .COUNT(LANES), .BITS(softmax::OUT_BITS), .BYTES(softmax::OUT_BYTES),
      .SIGNED(softmax::SIGNED != 0)
  ) i_widen (.values_i(probabilities), .bytes_o(m_axis_tdata));
endmodule
