// Softmax from memory to memory.
module softmax_engine #(
    localparam int ADDR_BITS = softmax::ADDR_BITS,
    localparam int BUS_BYTES = softmax::BUS_BYTES
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   start_i,
    output logic                   done_o,
    output logic [            2:0] errors_o,  // bad arguments, write error, read error
    // Arguments, steady from before start_i until done_o
    input  logic [           63:0] x_i,
    input  logic [           63:0] y_i,
    input  logic [           31:0] rows_i,
    input  logic [           31:0] length_i,
    // AXI4
    output logic                   m_axi_arvalid,
    input  logic                   m_axi_arready,
    output logic [  ADDR_BITS-1:0] m_axi_araddr,
    output logic [            7:0] m_axi_arlen,
    input  logic                   m_axi_rvalid,
    output logic                   m_axi_rready,
    input  logic [8*BUS_BYTES-1:0] m_axi_rdata,
    input  logic                   m_axi_rlast,
    input  logic [            1:0] m_axi_rresp,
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
  localparam int LANES = softmax::LANES;
  localparam int IN_BYTES = softmax::IN_BYTES;
  localparam int OUT_BYTES = softmax::OUT_BYTES;
  localparam int SIZE_BITS = 18, WIDE = 8 * IN_BYTES;
  localparam logic [WIDE-1:0] MASKED = WIDE'(1) << (softmax::IN_BITS - 1);

  function automatic logic is_address(input logic [63:0] value);
    is_address = value[$clog2(BUS_BYTES)-1:0] == '0 && value >> ADDR_BITS == '0;
  endfunction

  logic arguments_ok_q, launch_q, refused_q, finished;

  always_ff @(posedge clk_i) begin
    arguments_ok_q <= is_address(x_i) && is_address(y_i) && rows_i != '0 && rows_i < 2 ** 24
        && length_i != '0 && length_i <= softmax::LENGTH;
    launch_q  <= start_i && arguments_ok_q && rst_ni;
    refused_q <= start_i && !arguments_ok_q && rst_ni;
  end

  assign done_o      = refused_q || finished;
  assign errors_o[2] = refused_q;

  // Load
  logic read_valid, read_ready, word_valid, word_ready, word_last;
  logic [ADDR_BITS-1:0] read_addr, write_addr;
  logic [8*BUS_BYTES-1:0] word;
  logic [SIZE_BITS-1:0] skip, tail;
  logic [4:0] unused_flags;

  dse_rows #(
      .ADDR_BITS (ADDR_BITS),
      .COUNT_BITS(24)
  ) i_reads (
      .clk_i,
      .rst_ni,
      .valid_i (launch_q),
      .addr_i  (x_i[ADDR_BITS-1:0]),
      .rows_i  (rows_i[23:0]),
      .tag_i   (1'b0),
      .stride_i(24'(softmax::IN_STRIDE)),
      .valid_o (read_valid),
      .ready_i (read_ready),
      .addr_o  (read_addr),
      .tag_o   (unused_flags[0]),
      .last_o  (unused_flags[1])
  );

  dse_axi_reader #(
      .ADDR_BITS  (ADDR_BITS),
      .BUS_BYTES  (BUS_BYTES),
      .SIZE_BITS  (SIZE_BITS),
      .OUTSTANDING(softmax::OUTSTANDING)
  ) i_reader (
      .valid_i(read_valid),
      .ready_o(read_ready),
      .addr_i (read_addr),
      .bytes_i(length_i[SIZE_BITS-1:0] << $clog2(IN_BYTES)),
      .tag_i  (1'b0),
      .valid_o(word_valid),
      .ready_i(word_ready),
      .data_o (word),
      .skip_o (skip),
      .tail_o (tail),
      .last_o (word_last),
      .tag_o  (unused_flags[2]),
      .error_o(errors_o[0]),
      .*
  );

  logic beat_valid, beat_ready, beat_last, out_valid, out_ready, out_last;
  logic [LANES*WIDE-1:0] beat, masked;
  logic [LANES*IN_BYTES-1:0] keep;
  logic [8*LANES*OUT_BYTES-1:0] probabilities;

  dse_gearbox #(
      .IN_BYTES  (BUS_BYTES),
      .OUT_BYTES (LANES * IN_BYTES),
      .LANE_BYTES(IN_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_gearbox (
      .clk_i,
      .rst_ni,
      .valid_i(word_valid),
      .ready_o(word_ready),
      .data_i (word),
      .skip_i (skip),
      .lead_i (SIZE_BITS'(0)),
      .tail_i (tail),
      .last_i (word_last),
      .first_o(unused_flags[3]),
      .valid_o(beat_valid),
      .ready_i(beat_ready),
      .data_o (beat),
      .keep_o (keep),
      .last_o (beat_last)
  );

  for (genvar i = 0; i < LANES; i++) begin : gen_mask
    assign masked[i*WIDE+:WIDE] = |keep[i*IN_BYTES+:IN_BYTES] ? beat[i*WIDE+:WIDE] : MASKED;
  end

  softmax_unit i_unit (
      .clk_i,
      .rst_ni,
      .s_axis_tvalid(beat_valid),
      .s_axis_tready(beat_ready),
      .s_axis_tdata (masked),
      .s_axis_tlast (beat_last),
      .m_axis_tvalid(out_valid),
      .m_axis_tready(out_ready),
      .m_axis_tdata (probabilities),
      .m_axis_tlast (out_last)
  );

  // Store
  logic write_valid, write_ready, write_last;

  dse_rows #(
      .ADDR_BITS (ADDR_BITS),
      .COUNT_BITS(24)
  ) i_writes (
      .clk_i,
      .rst_ni,
      .valid_i (launch_q),
      .addr_i  (y_i[ADDR_BITS-1:0]),
      .rows_i  (rows_i[23:0]),
      .tag_i   (1'b0),
      .stride_i(24'(softmax::OUT_STRIDE)),
      .valid_o (write_valid),
      .ready_i (write_ready),
      .addr_o  (write_addr),
      .tag_o   (unused_flags[4]),
      .last_o  (write_last)
  );

  dse_span_writer #(
      .ADDR_BITS (ADDR_BITS),
      .BUS_BYTES (BUS_BYTES),
      .IN_BYTES  (LANES * OUT_BYTES),
      .LANE_BYTES(OUT_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_writer (
      .span_valid_i (write_valid),
      .span_ready_o (write_ready),
      .span_addr_i  (write_addr),
      .span_bytes_i (length_i[SIZE_BITS-1:0] << $clog2(OUT_BYTES)),
      .span_source_i(1'b0),
      .span_final_i (write_last),
      .finished_o   (finished),
      .error_o      (errors_o[1]),
      .valid_i      (out_valid),
      .ready_o      (out_ready),
      .last_i       (out_last),
      .data_i       (probabilities),
      .*
  );
endmodule
