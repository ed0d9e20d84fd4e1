// Writes a list of spans, in order. Each takes its beats from the source that it names.
module dse_span_writer #(
    parameter int  ADDR_BITS   = 32,
    parameter int  BUS_BYTES   = 16,
    parameter int  IN_BYTES    = 16,
    parameter int  LANE_BYTES  = 4,
    parameter int  SIZE_BITS   = 12,
    parameter int  SOURCES     = 1,
    localparam int SOURCE_BITS = SOURCES > 1 ? $clog2(SOURCES) : 1
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   span_valid_i,
    output logic                   span_ready_o,
    input  logic [  ADDR_BITS-1:0] span_addr_i,
    input  logic [  SIZE_BITS-1:0] span_bytes_i,
    input  logic [SOURCE_BITS-1:0] span_source_i,
    input  logic                   span_final_i,
    output logic                   finished_o,  // for a cycle, when the final span is acknowledged
    output logic                   error_o,
    // Each source's beats
    input  logic [    SOURCES-1:0] valid_i,
    output logic [    SOURCES-1:0] ready_o,
    input  logic [    SOURCES-1:0] last_i,
    input  logic [SOURCES*8*IN_BYTES-1:0] data_i,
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
  logic [ADDR_BITS-1:0] next_addr, addr_q;
  logic [SIZE_BITS-1:0] next_bytes, bytes_q;
  logic [SOURCE_BITS-1:0] next_source, source_q;
  logic [8*IN_BYTES-1:0] data;
  logic next_valid, next_ready, next_final, writing_q, final_q, sent_all_q;
  logic valid, ready, last, idle;

  dse_fifo #(
      .WIDTH(ADDR_BITS + SIZE_BITS + SOURCE_BITS + 1)
  ) i_spans (
      .clk_i,
      .rst_ni,
      .valid_i(span_valid_i),
      .ready_o(span_ready_o),
      .data_i ({span_addr_i, span_bytes_i, span_source_i, span_final_i}),
      .valid_o(next_valid),
      .ready_i(next_ready),
      .data_o ({next_addr, next_bytes, next_source, next_final})
  );

  always_comb begin
    {valid, last, data} = {valid_i[0], last_i[0], data_i[8*IN_BYTES-1:0]};
    for (int i = 1; i < SOURCES; i++)
      if (source_q == SOURCE_BITS'(i))
        {valid, last, data} = {valid_i[i], last_i[i], data_i[i*8*IN_BYTES+:8*IN_BYTES]};
  end

  assign ready_o    = writing_q && ready ? SOURCES'(1) << source_q : '0;
  assign next_ready = !writing_q || (valid && ready && last);
  assign finished_o = sent_all_q && idle;

  always_ff @(posedge clk_i) begin
    if (valid && ready) bytes_q <= bytes_q - SIZE_BITS'(IN_BYTES);
    if (next_ready) begin
      {addr_q, bytes_q, source_q, final_q} <= {next_addr, next_bytes, next_source, next_final};
      {writing_q, sent_all_q} <= {next_valid, sent_all_q || (writing_q && final_q)};
    end
    if (finished_o || !rst_ni) {writing_q, sent_all_q} <= '0;
  end

  dse_axi_writer #(
      .ADDR_BITS (ADDR_BITS),
      .BUS_BYTES (BUS_BYTES),
      .IN_BYTES  (IN_BYTES),
      .LANE_BYTES(LANE_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_writer (
      .valid_i(writing_q && valid),
      .ready_o(ready),
      .data_i (data),
      .addr_i (addr_q),
      .bytes_i(bytes_q),
      .last_i (last),
      .idle_o (idle),
      .*
  );
endmodule
