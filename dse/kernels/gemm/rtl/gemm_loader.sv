// Walks the product in steps (K fastest, then N, then M) and asks for each step's tiles of A and B.
// A tile that the last step already holds is not read again. A tile of C's bias is read first.
module gemm_loader #(
    parameter int ADDR_BITS     = 32,
    parameter int BUS_BYTES     = 16,
    parameter int ELEMENT_BYTES = 1,
    parameter int BUFFERS       = 2,
    parameter bit BIASED        = 0,
    parameter int SIZE_BITS     = 12
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 start_i,
    input  logic [ADDR_BITS-1:0] a_i,
    input  logic [ADDR_BITS-1:0] b_i,
    input  logic [ADDR_BITS-1:0] bias_i,
    input  logic [         23:0] m_i,
    input  logic [         15:0] k_i,
    input  logic [         23:0] n_i,
    input  logic [SIZE_BITS-1:0] tile_m_i,
    input  logic [SIZE_BITS-1:0] tile_k_i,
    input  logic [SIZE_BITS-1:0] tile_n_i,
    // Steps
    output logic                 step_o,
    input  logic                 step_frees_i,  // an earlier step gives up its buffers
    output logic [SIZE_BITS-1:0] step_m_o,
    output logic [SIZE_BITS-1:0] step_k_o,
    output logic [SIZE_BITS-1:0] step_n_o,
    output logic                 first_m_o,
    output logic                 first_k_o,
    output logic                 first_n_o,
    output logic                 last_k_o,
    output logic                 last_tile_o,   // of C
    output logic                 new_a_o,
    output logic                 new_b_o,
    // Rows to read
    output logic                 span_valid_o,
    input  logic                 span_ready_i,
    output logic [ADDR_BITS-1:0] span_addr_o,
    output logic [SIZE_BITS-1:0] span_bytes_o,
    output logic [          1:0] span_source_o,  // B (0), A (1) or the bias (2)
    output logic                 span_last_o     // of its tile
);
  logic running_q, settled_q, last_m, last_n, whole_k;
  logic [1:0] free_buffers_q;
  logic a_valid, b_valid, bias_valid, a_last, b_last;
  logic [ADDR_BITS-1:0] a_addr, b_addr, bias_addr;
  logic [SIZE_BITS-1:0] a_bytes, b_bytes, bias_bytes;

  assign step_o      = running_q && settled_q && !span_valid_o && free_buffers_q != '0;
  assign last_tile_o = last_m && last_n;
  assign whole_k     = first_k_o && last_k_o;
  assign new_a_o     = !whole_k || first_n_o;
  assign new_b_o     = !(whole_k && first_n_o && last_n) || first_m_o;

  always_ff @(posedge clk_i) begin
    free_buffers_q <= rst_ni ? free_buffers_q + 2'(step_frees_i) - 2'(step_o) : 2'(BUFFERS);
    settled_q <= !start_i;
    if (start_i) running_q <= 1'b1;
    if ((step_o && last_k_o && last_tile_o) || !rst_ni) running_q <= 1'b0;
  end

  dse_tile_axis #(
      .EXTENT_BITS(16),
      .SIZE_BITS  (SIZE_BITS)
  ) i_k (
      .clk_i,
      .extent_i (k_i),
      .tile_i   (tile_k_i),
      .restart_i(start_i),
      .advance_i(step_o),
      .size_o   (step_k_o),
      .first_o  (first_k_o),
      .last_o   (last_k_o)
  );

  dse_tile_axis #(
      .SIZE_BITS(SIZE_BITS)
  ) i_n (
      .clk_i,
      .extent_i (n_i),
      .tile_i   (tile_n_i),
      .restart_i(start_i),
      .advance_i(step_o && last_k_o),
      .size_o   (step_n_o),
      .first_o  (first_n_o),
      .last_o   (last_n)
  );

  dse_tile_axis #(
      .SIZE_BITS(SIZE_BITS)
  ) i_m (
      .clk_i,
      .extent_i (m_i),
      .tile_i   (tile_m_i),
      .restart_i(start_i),
      .advance_i(step_o && last_k_o && last_n),
      .size_o   (step_m_o),
      .first_o  (first_m_o),
      .last_o   (last_m)
  );

  dse_tile_rows #(
      .ADDR_BITS    (ADDR_BITS),
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(ELEMENT_BYTES),
      .WIDTH_BITS   (16),
      .SIZE_BITS    (SIZE_BITS)
  ) i_a_rows (
      .clk_i,
      .rst_ni,
      .base_i (a_i),
      .width_i(k_i),
      .start_i(step_o && new_a_o),
      .rows_i (step_m_o),
      .cols_i (step_k_o),
      .top_i  (first_m_o),
      .down_i (first_k_o && first_n_o),
      .left_i (first_k_o),
      .right_i(1'b1),
      .valid_o(a_valid),
      .ready_i(span_ready_i && !bias_valid),
      .addr_o (a_addr),
      .bytes_o(a_bytes),
      .last_o (a_last)
  );

  dse_tile_rows #(
      .ADDR_BITS    (ADDR_BITS),
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(ELEMENT_BYTES),
      .SIZE_BITS    (SIZE_BITS)
  ) i_b_rows (
      .clk_i,
      .rst_ni,
      .base_i (b_i),
      .width_i(n_i),
      .start_i(step_o && new_b_o),
      .rows_i (step_k_o),
      .cols_i (step_n_o),
      .top_i  (first_k_o),
      .down_i (1'b1),
      .left_i (first_k_o && first_n_o),
      .right_i(first_k_o),
      .valid_o(b_valid),
      .ready_i(span_ready_i && !bias_valid && !a_valid),
      .addr_o (b_addr),
      .bytes_o(b_bytes),
      .last_o (b_last)
  );

  if (BIASED) begin : gen_bias
    logic unused_last;

    dse_tile_rows #(
        .ADDR_BITS    (ADDR_BITS),
        .BUS_BYTES    (BUS_BYTES),
        .ELEMENT_BYTES(4),
        .SIZE_BITS    (SIZE_BITS)
    ) i_bias_row (
        .clk_i,
        .rst_ni,
        .base_i (bias_i),
        .width_i(n_i),
        .start_i(step_o && first_k_o),
        .rows_i (SIZE_BITS'(1)),
        .cols_i (step_n_o),
        .top_i  (1'b1),
        .down_i (1'b0),
        .left_i (first_n_o),
        .right_i(1'b1),
        .valid_o(bias_valid),
        .ready_i(span_ready_i),
        .addr_o (bias_addr),
        .bytes_o(bias_bytes),
        .last_o (unused_last)
    );
  end else begin : gen_no_bias
    logic unused_bias;
    assign unused_bias = ^bias_i;
    assign {bias_valid, bias_addr, bias_bytes} = '0;
  end

  assign span_valid_o  = bias_valid || a_valid || b_valid;
  assign span_source_o = {bias_valid, a_valid && !bias_valid};
  assign span_addr_o   = bias_valid ? bias_addr : a_valid ? a_addr : b_addr;
  assign span_bytes_o  = bias_valid ? bias_bytes : a_valid ? a_bytes : b_bytes;
  assign span_last_o   = a_valid ? a_last : b_last;
endmodule
