// C = A x B, from memory to memory. Loading, computing and storing overlap, joined by two queues:
// of steps, each a tile of A times a tile of B, and of the tiles of C that they add up to.
module gemm_engine #(
    // The design
    parameter int ROWS        = 16,
    parameter int COLS        = 16,
    parameter int DATAFLOW    = 0,   // the PEs hold sums (0), B (1) or A (2)
    parameter int PACK        = 1,   // products in a multiplier
    parameter int TILE_M      = 32,
    parameter int TILE_K      = 64,
    parameter int TILE_N      = 32,
    parameter int BUS_BYTES   = 16,
    parameter int BUFFERS     = 2,
    parameter int BITS        = 8,
    parameter bit SIGNED      = 1,
    parameter bit REQUANTIZES = 0,   // it has an output stage,
    parameter bit SCALES      = 0,   // with multipliers
    parameter int ADDR_BITS   = 32,
    // Sizes that follow from it
    parameter int SUM_BITS    = 22,  // a sum as it leaves the array
    parameter int C_BITS      = 32,
    parameter int GROUP       = 16,  // elements in a word of the banked buffer
    parameter int BANKS       = 1,   // of that buffer
    parameter int BLOCK_GAP   = 16,
    parameter int FREE_LEAD   = 6,
    parameter bit DSP_MARGIN  = 0,
    parameter int A_ROW_WORDS = 4,
    parameter int B_ROW_WORDS = 2,
    parameter int ROW_WORDS   = 2,   // of C
    parameter int A_DEPTH     = 128,
    parameter int B_DEPTH     = 128,
    parameter int C_DEPTH     = 64,
    parameter int SIZE_BITS   = 12,  // holds any count of a tile's rows or of a row's bytes
    parameter     BIAS_STYLE  = "distributed",
    parameter int OUTSTANDING = 32,
    parameter int STORE_QUEUE = 8
) (
    input  logic                   clk_i,
    input  logic                   rst_ni,
    input  logic                   start_i,
    output logic                   done_o,
    output logic [            2:0] errors_o,  // bad arguments, write error, read error
    // Arguments, steady from before start_i until done_o
    input  logic [           63:0] a_i,
    input  logic [           63:0] b_i,
    input  logic [           63:0] c_i,
    input  logic [           31:0] m_i,
    input  logic [           31:0] k_i,
    input  logic [           31:0] n_i,
    input  logic [           31:0] tile_m_i,
    input  logic [           31:0] tile_k_i,
    input  logic [           31:0] tile_n_i,
    input  logic [           63:0] bias_i,
    input  logic [           31:0] multiplier_i,
    input  logic [           31:0] shift_i,
    input  logic [           31:0] relu_i,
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
  localparam int C_ADDR_BITS = C_DEPTH > 1 ? $clog2(C_DEPTH) : 1;
  localparam int COLUMN_BITS = ROW_WORDS > 1 ? $clog2(ROW_WORDS) : 1;
  localparam int OUT_BYTES = (REQUANTIZES ? BITS : C_BITS) / 8;

  function automatic logic counts_to(input logic [31:0] value, input int most);
    counts_to = value != '0 && value <= 32'(most);
  endfunction

  function automatic logic is_address(input logic [63:0] value);
    is_address = value[$clog2(BUS_BYTES)-1:0] == '0 && value >> ADDR_BITS == '0;
  endfunction

  logic arguments_ok_q, refused_q, sent_all_q, writer_idle;
  logic out_valid, out_ready, out_last, out_final;

  always_ff @(posedge clk_i) begin
    arguments_ok_q <= is_address(a_i) && is_address(b_i) && is_address(c_i)
        && counts_to(m_i, 2 ** 24 - 1) && counts_to(tile_m_i, TILE_M)
        && counts_to(k_i, 2 ** 16 - 1) && counts_to(tile_k_i, TILE_K)
        && counts_to(n_i, 2 ** 24 - 1) && counts_to(tile_n_i, TILE_N)
        && is_address(bias_i) && multiplier_i < 2 ** 15 && shift_i < 64 && relu_i < 2;
    refused_q <= start_i && !arguments_ok_q;
    if (out_valid && out_ready && out_final) sent_all_q <= 1'b1;
    if (done_o || !rst_ni) {refused_q, sent_all_q} <= '0;
  end

  assign done_o      = refused_q || (sent_all_q && writer_idle);
  assign errors_o[2] = refused_q;

  // Load
  logic next_valid, step_frees, span_valid, span_ready, span_last;
  logic [1:0] span_source;
  logic [SIZE_BITS-1:0] next_m, next_k, next_n, span_bytes;
  logic [6:0] next_flags;
  logic [ADDR_BITS-1:0] span_addr;

  gemm_loader #(
      .ADDR_BITS    (ADDR_BITS),
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(BITS / 8),
      .BUFFERS      (BUFFERS),
      .BIASED       (REQUANTIZES),
      .SIZE_BITS    (SIZE_BITS)
  ) i_loader (
      .clk_i,
      .rst_ni,
      .start_i      (start_i && arguments_ok_q),
      .a_i          (ADDR_BITS'(a_i)),
      .b_i          (ADDR_BITS'(b_i)),
      .bias_i       (ADDR_BITS'(bias_i)),
      .m_i          (m_i[23:0]),
      .k_i          (k_i[15:0]),
      .n_i          (n_i[23:0]),
      .tile_m_i     (SIZE_BITS'(tile_m_i)),
      .tile_k_i     (SIZE_BITS'(tile_k_i)),
      .tile_n_i     (SIZE_BITS'(tile_n_i)),
      .step_o       (next_valid),
      .step_frees_i (step_frees),
      .step_m_o     (next_m),
      .step_k_o     (next_k),
      .step_n_o     (next_n),
      .first_m_o    (next_flags[6]),
      .first_k_o    (next_flags[5]),
      .first_n_o    (next_flags[4]),
      .last_k_o     (next_flags[3]),
      .last_tile_o  (next_flags[2]),
      .new_a_o      (next_flags[1]),
      .new_b_o      (next_flags[0]),
      .span_valid_o (span_valid),
      .span_ready_i (span_ready),
      .span_addr_o  (span_addr),
      .span_bytes_o (span_bytes),
      .span_source_o(span_source),
      .span_last_o  (span_last)
  );

  logic in_valid, in_last, in_is_bias, in_is_a, in_last_row, bias_ready;
  logic [1:0] in_ready;
  logic [8*BUS_BYTES-1:0] in_data;
  logic [SIZE_BITS-1:0] in_skip, in_tail;

  dse_axi_reader #(
      .ADDR_BITS  (ADDR_BITS),
      .BUS_BYTES  (BUS_BYTES),
      .SIZE_BITS  (SIZE_BITS),
      .TAG_BITS   (3),
      .OUTSTANDING(OUTSTANDING)
  ) i_reader (
      .valid_i(span_valid),
      .ready_o(span_ready),
      .addr_i (span_addr),
      .bytes_i(span_bytes),
      .tag_i  ({span_source, span_last}),
      .valid_o(in_valid),
      .ready_i(in_is_bias ? bias_ready : in_ready[in_is_a]),
      .data_o (in_data),
      .skip_o (in_skip),
      .tail_o (in_tail),
      .last_o (in_last),
      .tag_o  ({in_is_bias, in_is_a, in_last_row}),
      .error_o(errors_o[0]),
      .*
  );

  // Compute
  logic step_valid, step_starts, unused_step_room;
  logic first_m, first_k, first_n, last_k, last_tile, new_a, new_b;
  logic [SIZE_BITS-1:0] step_m, step_k, step_n;

  dse_fifo #(
      .WIDTH(3 * SIZE_BITS + 7),
      .DEPTH(BUFFERS)
  ) i_steps (
      .clk_i,
      .rst_ni,
      .valid_i(next_valid),
      .ready_o(unused_step_room),
      .data_i ({next_m, next_k, next_n, next_flags}),
      .valid_o(step_valid),
      .ready_i(step_starts),
      .data_o ({step_m, step_k, step_n, first_m, first_k, first_n, last_k, last_tile, new_a, new_b})
  );

  logic claim, claim_ready, c_fresh, c_release;
  logic [C_ADDR_BITS-1:0] c_addr;
  logic [COLS*C_BITS-1:0] c_word;

  gemm_core #(
      .ROWS       (ROWS),
      .COLS       (COLS),
      .DATAFLOW   (DATAFLOW),
      .PACK       (PACK),
      .A_BITS     (BITS),
      .A_SIGNED   (SIGNED),
      .B_BITS     (BITS),
      .B_SIGNED   (SIGNED),
      .SUM_BITS   (SUM_BITS),
      .C_BITS     (C_BITS),
      .A_IN_BYTES (BUS_BYTES),
      .B_IN_BYTES (BUS_BYTES),
      .BUFFERS    (BUFFERS),
      .GROUP      (GROUP),
      .BANKS      (BANKS),
      .BLOCK_GAP  (BLOCK_GAP),
      .FREE_LEAD  (FREE_LEAD),
      .DSP_MARGIN (DSP_MARGIN),
      .A_ROW_WORDS(A_ROW_WORDS),
      .B_ROW_WORDS(B_ROW_WORDS),
      .ROW_WORDS  (ROW_WORDS),
      .A_DEPTH    (A_DEPTH),
      .B_DEPTH    (B_DEPTH),
      .C_DEPTH    (C_DEPTH),
      .C_ADDR_BITS(C_ADDR_BITS),
      .SIZE_BITS  (SIZE_BITS)
  ) i_core (
      .clk_i,
      .rst_ni,
      .step_valid_i (step_valid),
      .step_m_i     (step_m),
      .step_k_i     (step_k),
      .step_n_i     (step_n),
      .first_k_i    (first_k),
      .last_k_i     (last_k),
      .new_a_i      (new_a),
      .new_b_i      (new_b),
      .step_starts_o(step_starts),
      .step_frees_o (step_frees),
      .valid_i      ({in_valid && in_is_a, in_valid && !in_is_a && !in_is_bias}),
      .ready_o      (in_ready),
      .a_data_i     (in_data),
      .b_data_i     (in_data),
      .skip_i       ({2{in_skip}}),
      .tail_i       ({2{in_tail}}),
      .last_i       ({2{in_last}}),
      .last_row_i   ({2{in_last_row}}),
      .claim_o      (claim),
      .claim_ready_i(claim_ready),
      .c_fresh_o    (c_fresh),
      .c_release_i  (c_release),
      .c_addr_i     (c_addr),
      .c_word_o     (c_word)
  );

  // Store
  logic tile_first_m, tile_first_n, tile_last, unused_tile_valid, bias_fresh, store_starts;
  logic [COLUMN_BITS-1:0] column;
  logic [SIZE_BITS-1:0] tile_rows, tile_cols, out_bytes;
  logic [COLS*8*OUT_BYTES-1:0] finished, out_data;
  logic [ADDR_BITS-1:0] out_addr;
  logic [2*SIZE_BITS+2:0] running_tile_q;

  always_ff @(posedge clk_i)
    if (step_starts) running_tile_q <= {step_m, step_n, first_m, first_n, last_tile};

  // A place in this queue is a buffer for C.
  dse_fifo #(
      .WIDTH(2 * SIZE_BITS + 3),
      .DEPTH(BUFFERS)
  ) i_tiles (
      .clk_i,
      .rst_ni,
      .valid_i(claim),
      .ready_o(claim_ready),
      .data_i (running_tile_q),
      .valid_o(unused_tile_valid),
      .ready_i(c_release),
      .data_o ({tile_rows, tile_cols, tile_first_m, tile_first_n, tile_last})
  );

  if (REQUANTIZES) begin : gen_output_stage
    gemm_output_stage #(
        .COLS     (COLS),
        .BITS     (BITS),
        .SIGNED   (SIGNED),
        .C_BITS   (C_BITS),
        .SCALES   (SCALES),
        .BUS_BYTES(BUS_BYTES),
        .ROW_WORDS(ROW_WORDS),
        .ADDR_BITS(COLUMN_BITS),
        .BUFFERS  (BUFFERS),
        .SIZE_BITS(SIZE_BITS),
        .STYLE    (BIAS_STYLE)
    ) i_output_stage (
        .clk_i,
        .rst_ni,
        .multiplier_i(multiplier_i[14:0]),
        .shift_i     (shift_i[5:0]),
        .relu_i      (relu_i[0]),
        .valid_i     (in_valid && in_is_bias),
        .ready_o     (bias_ready),
        .data_i      (in_data),
        .skip_i      (in_skip),
        .tail_i      (in_tail),
        .last_i      (in_last),
        .fresh_o     (bias_fresh),
        .take_i      (store_starts),
        .addr_i      (column),
        .sums_i      (c_word),
        .word_o      (finished)
    );
  end else begin : gen_sums
    logic unused_stage;
    assign unused_stage = ^{store_starts, column, BIAS_STYLE, SCALES};
    assign {bias_ready, bias_fresh, finished} = {2'b11, c_word};
  end

  gemm_storer #(
      .ADDR_BITS    (ADDR_BITS),
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(OUT_BYTES),
      .WORD_BYTES   (COLS * OUT_BYTES),
      .ROW_WORDS    (ROW_WORDS),
      .C_ADDR_BITS  (C_ADDR_BITS),
      .COLUMN_BITS  (COLUMN_BITS),
      .LATENCY      (REQUANTIZES ? 6 : 2),
      .QUEUE        (STORE_QUEUE),
      .SIZE_BITS    (SIZE_BITS)
  ) i_storer (
      .clk_i,
      .rst_ni,
      .c_i        (ADDR_BITS'(c_i)),
      .n_i        (n_i[23:0]),
      .fresh_i    (c_fresh && bias_fresh),
      .rows_i     (tile_rows),
      .cols_i     (tile_cols),
      .first_m_i  (tile_first_m),
      .first_n_i  (tile_first_n),
      .last_tile_i(tile_last),
      .starts_o   (store_starts),
      .release_o  (c_release),
      .read_addr_o(c_addr),
      .column_o   (column),
      .read_data_i(finished),
      .valid_o    (out_valid),
      .ready_i    (out_ready),
      .data_o     (out_data),
      .addr_o     (out_addr),
      .bytes_o    (out_bytes),
      .last_o     (out_last),
      .final_o    (out_final)
  );

  dse_axi_writer #(
      .ADDR_BITS (ADDR_BITS),
      .BUS_BYTES (BUS_BYTES),
      .IN_BYTES  (COLS * OUT_BYTES),
      .LANE_BYTES(OUT_BYTES < BUS_BYTES ? OUT_BYTES : BUS_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_writer (
      .valid_i(out_valid),
      .ready_o(out_ready),
      .data_i (out_data),
      .addr_i (out_addr),
      .bytes_i(out_bytes),
      .last_i (out_last),
      .idle_o (writer_idle),
      .error_o(errors_o[1]),
      .*
  );
endmodule
