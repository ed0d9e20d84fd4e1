// Attention from memory to memory. The engines take turns on the bus, a block of rows at a time.
module attention_engine #(
    localparam int ADDR_BITS = attention::ADDR_BITS,
    localparam int BUS_BYTES = attention::BUS_BYTES
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   start_i,
    output logic                   done_o,
    output logic [            2:0] errors_o,  // bad arguments, write error, read error
    // Arguments, steady from before start_i until done_o
    input  logic [           63:0] q_i,
    input  logic [           63:0] k_i,
    input  logic [           63:0] v_i,
    input  logic [           63:0] y_i,
    input  logic [           31:0] heads_i,
    input  logic [           31:0] tokens_i,
    input  logic [           31:0] shift_i,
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
  localparam int ENGINES = attention::HEAD_PAR, SIZE_BITS = attention::SIZE_BITS;
  localparam int ENGINE_BITS = ENGINES > 1 ? $clog2(ENGINES) : 1, OUT_BYTES = attention::OUT_BYTES;
  localparam bit CONTEXT = attention::CONTEXT != 0;
  localparam int BEAT_BYTES = OUT_BYTES * (CONTEXT ? attention::COLS : softmax::LANES);

  function automatic logic is_address(input logic [63:0] value);
    is_address = value[$clog2(BUS_BYTES)-1:0] == '0 && value >> ADDR_BITS == '0;
  endfunction

  logic [SIZE_BITS-1:0] tokens;
  logic arguments_ok_q, launch_q, refused_q, finished;

  always_ff @(posedge clk_i) begin
    arguments_ok_q <= is_address(q_i) && is_address(k_i) && is_address(v_i) && is_address(y_i)
        && heads_i != '0 && heads_i < 2 ** 16 && tokens_i != '0 && tokens_i <= attention::TOKENS
        && shift_i < 64;
    launch_q  <= start_i && arguments_ok_q && rst_ni;
    refused_q <= start_i && !arguments_ok_q && rst_ni;
  end

  assign tokens      = tokens_i[SIZE_BITS-1:0];
  assign done_o      = refused_q || finished;
  assign errors_o[2] = refused_q;

  // Load
  logic read_valid, read_ready, read_last, in_valid, in_last, in_last_row;
  logic [ADDR_BITS-1:0] read_addr;
  logic [SIZE_BITS-1:0] read_bytes, in_tail, unused_skip;
  logic [3*ENGINES-1:0] took, read_buffer, in_buffer, in_ready;
  logic [8*BUS_BYTES-1:0] in_word;

  attention_loader i_loader (
      .clk_i,
      .rst_ni,
      .start_i,
      .launch_i(launch_q),
      .q_i     (q_i[ADDR_BITS-1:0]),
      .k_i     (k_i[ADDR_BITS-1:0]),
      .v_i     (v_i[ADDR_BITS-1:0]),
      .heads_i (heads_i[15:0]),
      .tokens_i(tokens),
      .took_i  (took),
      .valid_o (read_valid),
      .ready_i (read_ready),
      .addr_o  (read_addr),
      .bytes_o (read_bytes),
      .buffer_o(read_buffer),
      .last_o  (read_last)
  );

  dse_axi_reader #(
      .ADDR_BITS  (ADDR_BITS),
      .BUS_BYTES  (BUS_BYTES),
      .SIZE_BITS  (SIZE_BITS),
      .TAG_BITS   (3 * ENGINES + 1),
      .OUTSTANDING(attention::OUTSTANDING)
  ) i_reader (
      .valid_i(read_valid),
      .ready_o(read_ready),
      .addr_i (read_addr),
      .bytes_i(read_bytes),
      .tag_i  ({read_buffer, read_last}),
      .valid_o(in_valid),
      .ready_i(|(in_ready & in_buffer)),
      .data_o (in_word),
      .skip_o (unused_skip),
      .tail_o (in_tail),
      .last_o (in_last),
      .tag_o  ({in_buffer, in_last_row}),
      .error_o(errors_o[0]),
      .*
  );

  // Compute
  logic [ENGINES-1:0] out_valid, out_ready, out_last;
  logic [ENGINES*8*BEAT_BYTES-1:0] out_data;

  for (genvar e = 0; e < ENGINES; e++) begin : gen_engine
    attention_head i_head (
        .clk_i,
        .rst_ni,
        .start_i,
        .tokens_i   (tokens),
        .shift_i    (shift_i[5:0]),
        .valid_i    (in_valid ? in_buffer[3*e+:3] : 3'b000),
        .ready_o    (in_ready[3*e+:3]),
        .data_i     (in_word),
        .tail_i     (in_tail),
        .last_i     (in_last),
        .last_row_i (in_last_row),
        .took_o     (took[3*e+:3]),
        .out_valid_o(out_valid[e]),
        .out_ready_i(out_ready[e]),
        .out_data_o (out_data[e*8*BEAT_BYTES+:8*BEAT_BYTES]),
        .out_last_o (out_last[e])
    );
  end

  // Store
  logic block_valid, block_final, row_valid, row_ready, row_last, row_final, unused;
  logic [ADDR_BITS-1:0] block_addr, row_addr;
  logic [SIZE_BITS-1:0] block_rows, row_bytes;
  logic [3:0] block_engine;
  logic [ENGINE_BITS-1:0] row_engine;
  logic unused_first;

  assign row_bytes = (CONTEXT ? SIZE_BITS'(attention::HEAD_DIM) : tokens) << $clog2(OUT_BYTES);
  assign unused    = ^block_engine;

  attention_blocks #(
      .STRIDE(attention::OUT_STRIDE)
  ) i_blocks (
      .clk_i,
      .rst_ni,
      .start_i,
      .launch_i(launch_q),
      .base_i  (y_i[ADDR_BITS-1:0]),
      .heads_i (heads_i[15:0]),
      .tokens_i(tokens),
      .valid_o (block_valid),
      .next_i  (block_valid && !row_valid),
      .addr_o  (block_addr),
      .rows_o  (block_rows),
      .engine_o(block_engine),
      .first_o (unused_first),
      .final_o (block_final)
  );

  dse_rows #(
      .ADDR_BITS (ADDR_BITS),
      .COUNT_BITS(SIZE_BITS),
      .TAG_BITS  (ENGINE_BITS + 1)
  ) i_rows (
      .clk_i,
      .rst_ni,
      .valid_i (block_valid),
      .addr_i  (block_addr),
      .rows_i  (block_rows),
      .tag_i   ({block_engine[ENGINE_BITS-1:0], block_final}),
      .stride_i(24'(attention::OUT_STRIDE)),
      .valid_o (row_valid),
      .ready_i (row_ready),
      .addr_o  (row_addr),
      .tag_o   ({row_engine, row_final}),
      .last_o  (row_last)
  );

  dse_span_writer #(
      .ADDR_BITS (ADDR_BITS),
      .BUS_BYTES (BUS_BYTES),
      .IN_BYTES  (BEAT_BYTES),
      .LANE_BYTES(OUT_BYTES < BUS_BYTES ? OUT_BYTES : BUS_BYTES),
      .SIZE_BITS (SIZE_BITS),
      .SOURCES   (ENGINES)
  ) i_writer (
      .span_valid_i (row_valid),
      .span_ready_o (row_ready),
      .span_addr_i  (row_addr),
      .span_bytes_i (row_bytes),
      .span_source_i(row_engine),
      .span_final_i (row_final && row_last),
      .finished_o   (finished),
      .error_o      (errors_o[1]),
      .valid_i      (out_valid),
      .ready_o      (out_ready),
      .last_i       (out_last),
      .data_i       (out_data),
      .*
  );
endmodule
