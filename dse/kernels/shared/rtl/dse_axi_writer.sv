// Writes spans of bytes that arrive IN_BYTES at a time. It realigns them to the bus, and strobes
// keep the neighbouring bytes intact. Write data never waits for AWREADY, as AXI requires.
module dse_axi_writer #(
    parameter int ADDR_BITS  = 32,
    parameter int BUS_BYTES  = 16,
    parameter int IN_BYTES   = 16,
    parameter int LANE_BYTES = 4,
    parameter int SIZE_BITS  = 12
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   valid_i,
    output logic                   ready_o,
    input  logic [ 8*IN_BYTES-1:0] data_i,
    input  logic [  ADDR_BITS-1:0] addr_i,   // of the span, with its first beat
    input  logic [  SIZE_BITS-1:0] bytes_i,  // from this beat to the end of the span
    input  logic                   last_i,
    output logic                   idle_o,   // all that was taken has been acknowledged
    output logic                   error_o,
    // AXI4
    output logic                   m_axi_awvalid,
    input  logic                   m_axi_awready,
    output logic [  ADDR_BITS-1:0] m_axi_awaddr,
    output logic [            7:0] m_axi_awlen,
    output logic                   m_axi_wvalid,
    input  logic                   m_axi_wready,
    output logic [8*BUS_BYTES-1:0] m_axi_wdata,
    output logic [  BUS_BYTES-1:0] m_axi_wstrb,
    output logic                   m_axi_wlast,
    input  logic                   m_axi_bvalid,
    output logic                   m_axi_bready,
    input  logic [            1:0] m_axi_bresp
);
  localparam int BYTE_BITS = $clog2(BUS_BYTES);
  localparam int PAGE_BITS = BYTE_BITS + 8 < 12 ? BYTE_BITS + 8 : 12;  // as in dse_axi_bursts
  localparam int OPEN_BITS = 15;

  logic first, span_ready, beat_ready, starts, may_enter;
  logic unused_last, unused_tag;
  logic [BYTE_BITS-1:0] unused_first_byte, unused_last_byte;

  assign may_enter = !first || span_ready;
  assign ready_o   = beat_ready && may_enter;
  assign starts    = valid_i && ready_o && first;

  dse_axi_bursts #(
      .ADDR_BITS(ADDR_BITS),
      .BUS_BYTES(BUS_BYTES),
      .SIZE_BITS(SIZE_BITS)
  ) i_bursts (
      .clk_i,
      .rst_ni,
      .valid_i     (starts),
      .ready_o     (span_ready),
      .addr_i,
      .bytes_i,
      .tag_i       (1'b0),
      .valid_o     (m_axi_awvalid),
      .ready_i     (m_axi_awready),
      .addr_o      (m_axi_awaddr),
      .len_o       (m_axi_awlen),
      .last_o      (unused_last),
      .first_byte_o(unused_first_byte),
      .last_byte_o (unused_last_byte),
      .tag_o       (unused_tag)
  );

  logic word_valid, word_ready, word_last, room, ends_burst, opens;
  logic [8*BUS_BYTES-1:0] word;
  logic [BUS_BYTES-1:0] strobes;
  logic [PAGE_BITS-BYTE_BITS-1:0] word_in_page_q;
  logic [OPEN_BITS-1:0] open_q;  // bursts that await their response
  logic saturated;

  dse_gearbox #(
      .IN_BYTES  (IN_BYTES),
      .OUT_BYTES (BUS_BYTES),
      .LANE_BYTES(LANE_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_gearbox (
      .clk_i,
      .rst_ni,
      .valid_i(valid_i && may_enter),
      .ready_o(beat_ready),
      .data_i,
      .skip_i (SIZE_BITS'(0)),
      .lead_i (SIZE_BITS'(addr_i[BYTE_BITS-1:0])),
      .tail_i (bytes_i),
      .last_i,
      .first_o(first),
      .valid_o(word_valid),
      .ready_i(word_ready),
      .data_o (word),
      .keep_o (strobes),
      .last_o (word_last)
  );

  assign saturated  = open_q[OPEN_BITS-1];
  assign word_ready = room && !saturated;
  assign ends_burst = word_last || &word_in_page_q;
  assign opens      = word_valid && word_ready && ends_burst;

  dse_fifo #(
      .WIDTH(9 * BUS_BYTES + 1),
      .DEPTH(2)
  ) i_words (
      .clk_i,
      .rst_ni,
      .valid_i(word_valid && !saturated),
      .ready_o(room),
      .data_i ({word, strobes, ends_burst}),
      .valid_o(m_axi_wvalid),
      .ready_i(m_axi_wready),
      .data_o ({m_axi_wdata, m_axi_wstrb, m_axi_wlast})
  );

  always_ff @(posedge clk_i) begin
    if (starts) word_in_page_q <= addr_i[PAGE_BITS-1:BYTE_BITS];
    else if (word_valid && word_ready) word_in_page_q <= word_in_page_q + 1'b1;
    if (opens != m_axi_bvalid) open_q <= open_q + (m_axi_bvalid ? '1 : OPEN_BITS'(1));
    if (!rst_ni) open_q <= '0;
  end

  assign m_axi_bready = 1'b1;
  assign idle_o       = !word_valid && open_q == '0;
  assign error_o      = m_axi_bvalid && m_axi_bresp != 2'b00;
endmodule
