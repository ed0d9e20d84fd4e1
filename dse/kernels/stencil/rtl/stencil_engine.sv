// The stencil from memory to memory. The engines take turns on the bus, a row at a time.
module stencil_engine #(
    localparam int ADDR_BITS = stencil::ADDR_BITS,
    localparam int BUS_BYTES = stencil::BUS_BYTES
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   start_i,
    output logic                   done_o,
    output logic [            2:0] errors_o,  // bad arguments, write error, read error
    // Arguments, steady from before start_i until done_o
    input  logic [           63:0] x_i,
    input  logic [           63:0] y_i,
    input  logic [           63:0] scratch_i,
    input  logic [           31:0] length_i,
    input  logic [           31:0] passes_i,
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
  localparam int ENGINES = stencil::ROW_PAR, TAG_BITS = ENGINES > 1 ? $clog2(ENGINES) : 1;
  localparam int IN_BITS = stencil::PAR * stencil::CELL_BITS;
  localparam int OUT_BITS = stencil::PAR * stencil::OUT_BITS;
  localparam int SIZE_BITS = stencil::SIZE_BITS, BYTE_BITS = $clog2(BUS_BYTES + 1);

  logic launch, first_pass, finished;
  logic [ADDR_BITS-1:0] from, to;
  stencil::place_t source, result;

  stencil_passes i_passes (
      .refused_o (errors_o[2]),
      .launch_o  (launch),
      .finished_i(finished),
      .first_o   (first_pass),
      .from_o    (from),
      .to_o      (to),
      .source_o  (source),
      .result_o  (result),
      .*
  );

  // Load
  logic read_valid, read_ready, read_ends_row, in_valid, in_last, in_ends_row, unused_final;
  logic [ADDR_BITS-1:0] read_addr;
  logic [SIZE_BITS-1:0] read_bytes, in_skip, in_tail;
  logic [7:0] read_engine;
  logic [TAG_BITS-1:0] in_engine;
  logic [ENGINES-1:0] in_ready;
  logic [8*BUS_BYTES-1:0] in_word;

  stencil_spans #(
      .READS(1),
      .BYTES(stencil::CELL_BYTES)
  ) i_reads (
      .clk_i,
      .rst_ni,
      .start_i   (launch),
      .base_i    (from),
      .grid_i    (source),
      .result_i  (result),
      .valid_o   (read_valid),
      .ready_i   (read_ready),
      .addr_o    (read_addr),
      .bytes_o   (read_bytes),
      .engine_o  (read_engine),
      .ends_row_o(read_ends_row),
      .final_o   (unused_final)
  );

  dse_axi_reader #(
      .ADDR_BITS  (ADDR_BITS),
      .BUS_BYTES  (BUS_BYTES),
      .SIZE_BITS  (SIZE_BITS),
      .TAG_BITS   (TAG_BITS + 1),
      .OUTSTANDING(stencil::OUTSTANDING)
  ) i_reader (
      .valid_i(read_valid),
      .ready_o(read_ready),
      .addr_i (read_addr),
      .bytes_i(read_bytes),
      .tag_i  ({read_engine[TAG_BITS-1:0], read_ends_row}),
      .valid_o(in_valid),
      .ready_i(in_ready[in_engine]),
      .data_o (in_word),
      .skip_o (in_skip),
      .tail_o (in_tail),
      .last_o (in_last),
      .tag_o  ({in_engine, in_ends_row}),
      .error_o(errors_o[0]),
      .*
  );

  // Compute
  logic [ENGINES-1:0] beat_valid, beat_ready, kept, outlet_ready, out_valid, out_ready, out_last;
  logic [ENGINES*IN_BITS-1:0] beats;
  logic [ENGINES*OUT_BITS-1:0] results;
  logic [$clog2(stencil::PAR+1)-1:0] skip, tail;
  logic results_valid, results_ready, results_last, unused_first, unused_last_row;
  logic [ENGINES*8*BUS_BYTES-1:0] out_words;

  assign results_ready = (kept & ~outlet_ready) == '0;

  stencil_raster i_raster (
      .clk_i,
      .rst_ni,
      .start_i     (launch),
      .first_pass_i(first_pass),
      .source_i    (source),
      .result_i    (result),
      .valid_i     (beat_valid),
      .ready_o     (beat_ready),
      .cells_i     (beats),
      .valid_o     (results_valid),
      .ready_i     (results_ready),
      .cells_o     (results),
      .engines_o   (kept),
      .skip_o      (skip),
      .tail_o      (tail),
      .first_o     (unused_first),
      .last_o      (results_last),
      .final_o     (unused_last_row)
  );

  for (genvar e = 0; e < ENGINES; e++) begin : gen_engine
    stencil_inlet i_inlet (
        .clk_i,
        .rst_ni,
        .valid_i   (in_valid && in_engine == TAG_BITS'(e)),
        .ready_o   (in_ready[e]),
        .data_i    (in_word),
        .skip_i    (BYTE_BITS'(in_skip)),
        .tail_i    (BYTE_BITS'(in_tail)),
        .last_i    (in_last),
        .ends_row_i(in_ends_row),
        .valid_o   (beat_valid[e]),
        .ready_i   (beat_ready[e]),
        .cells_o   (beats[e*IN_BITS+:IN_BITS])
    );

    stencil_outlet i_outlet (
        .clk_i,
        .rst_ni,
        .valid_i(results_valid && results_ready && kept[e]),
        .ready_o(outlet_ready[e]),
        .cells_i(results[e*OUT_BITS+:OUT_BITS]),
        .skip_i (skip),
        .tail_i (tail),
        .last_i (results_last),
        .valid_o(out_valid[e]),
        .ready_i(out_ready[e]),
        .data_o (out_words[e*8*BUS_BYTES+:8*BUS_BYTES]),
        .last_o (out_last[e])
    );
  end

  // Store
  logic span_valid, span_ready, span_final, unused_ends_row;
  logic [ADDR_BITS-1:0] span_addr;
  logic [SIZE_BITS-1:0] span_bytes;
  logic [7:0] span_engine;

  stencil_spans #(
      .READS(0),
      .BYTES(stencil::OUT_BYTES)
  ) i_writes (
      .clk_i,
      .rst_ni,
      .start_i   (launch),
      .base_i    (to),
      .grid_i    (result),
      .result_i  (result),
      .valid_o   (span_valid),
      .ready_i   (span_ready),
      .addr_o    (span_addr),
      .bytes_o   (span_bytes),
      .engine_o  (span_engine),
      .ends_row_o(unused_ends_row),
      .final_o   (span_final)
  );

  dse_span_writer #(
      .ADDR_BITS (ADDR_BITS),
      .BUS_BYTES (BUS_BYTES),
      .IN_BYTES  (BUS_BYTES),
      .LANE_BYTES(stencil::OUT_BYTES < BUS_BYTES ? stencil::OUT_BYTES : BUS_BYTES),
      .SIZE_BITS (SIZE_BITS),
      .SOURCES   (ENGINES)
  ) i_writer (
      .span_valid_i (span_valid),
      .span_ready_o (span_ready),
      .span_addr_i  (span_addr),
      .span_bytes_i (span_bytes),
      .span_source_i(span_engine[TAG_BITS-1:0]),
      .span_final_i (span_final),
      .finished_o   (finished),
      .error_o      (errors_o[1]),
      .valid_i      (out_valid),
      .ready_o      (out_ready),
      .last_i       (out_last),
      .data_i       (out_words),
      .*
  );

  logic unused;
  assign unused = ^{read_engine, span_engine, in_skip, in_tail};
endmodule
