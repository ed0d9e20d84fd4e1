// Lists the rows to read. A head's first block of Q comes between its K and its V. A buffer holds
// two tiles, so the next may be read as soon as the last has been taken.
module attention_loader #(
    localparam int ADDR_BITS = attention::ADDR_BITS,
    localparam int SIZE_BITS = attention::SIZE_BITS
) (
    input  logic                             clk_i,
    input  logic                             rst_ni,
    input  logic                             start_i,
    input  logic                             launch_i,
    input  logic [            ADDR_BITS-1:0] q_i,
    input  logic [            ADDR_BITS-1:0] k_i,
    input  logic [            ADDR_BITS-1:0] v_i,
    input  logic [                     15:0] heads_i,
    input  logic [            SIZE_BITS-1:0] tokens_i,
    input  logic [3*attention::HEAD_PAR-1:0] took_i,  // for each engine: V, Q and K
    output logic                             valid_o,
    input  logic                             ready_i,
    output logic [            ADDR_BITS-1:0] addr_o,
    output logic [            SIZE_BITS-1:0] bytes_o,
    output logic [3*attention::HEAD_PAR-1:0] buffer_o,  // one bit, as in took_i
    output logic                             last_o
);
  localparam int BUFFERS = 3 * attention::HEAD_PAR, DIM = attention::HEAD_DIM;
  localparam logic [2:0] K = 3'b001, Q = 3'b010, V = 3'b100;

  logic [ADDR_BITS-1:0] q_addr, k_addr_q, v_addr_q;
  logic [SIZE_BITS-1:0] q_rows;
  logic [BUFFERS-1:0] pending_q, buffer;
  logic [3:0] engine;
  logic [2:0] done_q, kind, listed;
  logic block_valid, first, asks, next, unused_final;

  attention_blocks #(
      .STRIDE(attention::Q_STRIDE)
  ) i_blocks (
      .base_i  (q_i),
      .valid_o (block_valid),
      .next_i  (next),
      .addr_o  (q_addr),
      .rows_o  (q_rows),
      .engine_o(engine),
      .first_o (first),
      .final_o (unused_final),
      .*
  );

  assign kind   = done_q == Q ? V : first && done_q == '0 ? K : Q;
  assign buffer = BUFFERS'(kind) << 3 * engine;
  assign asks   = block_valid && !valid_o && (buffer & pending_q) == '0;
  assign next   = asks && (!first || kind == (attention::CONTEXT != 0 ? V : Q));

  always_ff @(posedge clk_i) begin
    pending_q <= pending_q & ~took_i | (asks ? buffer : '0);
    if (asks) done_q <= next ? '0 : kind;
    if (asks && kind == K) k_addr_q <= k_addr_q + ADDR_BITS'(DIM * attention::K_STRIDE);
    if (asks && kind == V) v_addr_q <=
        v_addr_q + ADDR_BITS'(attention::TOKENS * attention::V_STRIDE);
    if (start_i) {k_addr_q, v_addr_q} <= {k_i, v_i};
    if (!rst_ni) {pending_q, done_q} <= '0;
  end

  logic [ADDR_BITS-1:0] addr;
  logic [SIZE_BITS-1:0] rows;
  logic [23:0] stride;

  assign addr = kind == K ? k_addr_q : kind == Q ? q_addr : v_addr_q;
  assign rows = kind == K ? SIZE_BITS'(DIM) : kind == Q ? q_rows : tokens_i;

  always_comb begin
    stride = 24'(listed == Q ? attention::Q_STRIDE : attention::V_STRIDE);
    if (listed == K) stride = 24'(attention::K_STRIDE);
    bytes_o = SIZE_BITS'(DIM * attention::V_BYTES);
    if (listed == Q) bytes_o = SIZE_BITS'(DIM * attention::QK_BYTES);
    if (listed == K) bytes_o = tokens_i << $clog2(attention::QK_BYTES);
  end

  dse_rows #(
      .ADDR_BITS (ADDR_BITS),
      .COUNT_BITS(SIZE_BITS),
      .TAG_BITS  (BUFFERS + 3)
  ) i_rows (
      .valid_i (asks),
      .addr_i  (addr),
      .rows_i  (rows),
      .tag_i   ({buffer, kind}),
      .stride_i(stride),
      .tag_o   ({buffer_o, listed}),
      .*
  );
endmodule
