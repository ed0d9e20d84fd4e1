// Reads spans of bytes, in order. It hands on whole bus words with the span's tag and bounds,
// which is what dse_gearbox needs to realign them.
module dse_axi_reader #(
    parameter int ADDR_BITS   = 32,
    parameter int BUS_BYTES   = 16,
    parameter int SIZE_BITS   = 12,
    parameter int TAG_BITS    = 1,
    parameter int OUTSTANDING = 32  // bursts in flight
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    // Spans
    input  logic                   valid_i,
    output logic                   ready_o,
    input  logic [  ADDR_BITS-1:0] addr_i,
    input  logic [  SIZE_BITS-1:0] bytes_i,
    input  logic [   TAG_BITS-1:0] tag_i,
    // Words
    output logic                   valid_o,
    input  logic                   ready_i,
    output logic [8*BUS_BYTES-1:0] data_o,
    output logic [  SIZE_BITS-1:0] skip_o,
    output logic [  SIZE_BITS-1:0] tail_o,
    output logic                   last_o,
    output logic [   TAG_BITS-1:0] tag_o,
    output logic                   error_o,
    // AXI4
    output logic                   m_axi_arvalid,
    input  logic                   m_axi_arready,
    output logic [  ADDR_BITS-1:0] m_axi_araddr,
    output logic [            7:0] m_axi_arlen,
    input  logic                   m_axi_rvalid,
    output logic                   m_axi_rready,
    input  logic [8*BUS_BYTES-1:0] m_axi_rdata,
    input  logic                   m_axi_rlast,
    input  logic [            1:0] m_axi_rresp
);
  localparam int BYTE_BITS = $clog2(BUS_BYTES);

  logic burst_valid, burst_last, room, pending_last, unused_pending;
  logic [BYTE_BITS-1:0] first_byte, last_byte, pending_skip, skip;
  logic [BYTE_BITS:0] pending_tail, tail;
  logic [TAG_BITS-1:0] burst_tag, pending_tag;

  dse_axi_bursts #(
      .ADDR_BITS(ADDR_BITS),
      .BUS_BYTES(BUS_BYTES),
      .SIZE_BITS(SIZE_BITS),
      .TAG_BITS (TAG_BITS)
  ) i_bursts (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o,
      .addr_i,
      .bytes_i,
      .tag_i,
      .valid_o     (burst_valid),
      .ready_i     (m_axi_arready && room),
      .addr_o      (m_axi_araddr),
      .len_o       (m_axi_arlen),
      .last_o      (burst_last),
      .first_byte_o(first_byte),
      .last_byte_o (last_byte),
      .tag_o       (burst_tag)
  );
  assign m_axi_arvalid = burst_valid && room;

  dse_fifo #(
      .WIDTH(2 * BYTE_BITS + TAG_BITS + 2),
      .DEPTH(OUTSTANDING)
  ) i_pending (
      .clk_i,
      .rst_ni,
      .valid_i(burst_valid && m_axi_arready),
      .ready_o(room),
      .data_i ({first_byte, {1'b0, last_byte} + 1'b1, burst_tag, burst_last}),
      .valid_o(unused_pending),
      .ready_i(m_axi_rvalid && m_axi_rready && m_axi_rlast),
      .data_o ({pending_skip, pending_tail, pending_tag, pending_last})
  );

  dse_fifo #(
      .WIDTH(8 * BUS_BYTES + 2 * BYTE_BITS + TAG_BITS + 2),
      .DEPTH(2)
  ) i_words (
      .clk_i,
      .rst_ni,
      .valid_i(m_axi_rvalid),
      .ready_o(m_axi_rready),
      .data_i ({m_axi_rdata, pending_skip, pending_tail, pending_tag, pending_last && m_axi_rlast}),
      .valid_o,
      .ready_i,
      .data_o ({data_o, skip, tail, tag_o, last_o})
  );
  assign skip_o  = SIZE_BITS'(skip);
  assign tail_o  = SIZE_BITS'(tail);
  assign error_o = m_axi_rvalid && m_axi_rresp != 2'b00;
endmodule
