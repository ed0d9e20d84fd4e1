// Lists the blocks of rows of Q, or of the output. From the outermost loop: groups of HEAD_PAR
// heads, blocks, and the engines. Its outputs settle two cycles after start_i or next_i.
module attention_blocks #(
    parameter int  STRIDE    = 64,  // bytes from a row to the next
    localparam int ADDR_BITS = attention::ADDR_BITS,
    localparam int SIZE_BITS = attention::SIZE_BITS
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 start_i,
    input  logic                 launch_i,  // a cycle later, if the arguments are good
    input  logic [ADDR_BITS-1:0] base_i,
    input  logic [         15:0] heads_i,
    input  logic [SIZE_BITS-1:0] tokens_i,
    output logic                 valid_o,
    input  logic                 next_i,
    output logic [ADDR_BITS-1:0] addr_o,
    output logic [SIZE_BITS-1:0] rows_o,
    output logic [          3:0] engine_o,
    output logic                 first_o,  // of its head
    output logic                 final_o
);
  localparam int HEAD_PAR = attention::HEAD_PAR;
  localparam logic [SIZE_BITS-1:0] ROWS = SIZE_BITS'(attention::ROWS);
  localparam logic [ADDR_BITS-1:0] HEAD = ADDR_BITS'(attention::TOKENS * STRIDE);
  localparam logic [ADDR_BITS-1:0] BLOCK = ADDR_BITS'(attention::ROWS * STRIDE);
  localparam logic [ADDR_BITS-1:0] GROUP = HEAD * ADDR_BITS'(HEAD_PAR);

  logic [ADDR_BITS-1:0] block_q, group_q, next_block;
  logic [15:0] heads_q;
  logic last_engine_q, last_group_q, last_block;

  dse_tile_axis #(.EXTENT_BITS(SIZE_BITS), .SIZE_BITS(SIZE_BITS)) i_axis (
      .clk_i, .extent_i(tokens_i), .tile_i(ROWS), .restart_i(start_i),
      .advance_i(next_i && last_engine_q), .size_o(rows_o), .first_o, .last_o(last_block)
  );

  assign final_o    = last_engine_q && last_block && last_group_q;
  assign next_block = last_block ? group_q + GROUP : block_q + BLOCK;

  always_ff @(posedge clk_i) begin
    last_engine_q <= engine_o == 4'(HEAD_PAR - 1) || 16'(engine_o) + 16'd1 == heads_q;
    last_group_q  <= heads_q <= 16'(HEAD_PAR);
    if (next_i) begin
      {engine_o, addr_o} <= {engine_o + 4'd1, addr_o + HEAD};
      if (last_engine_q) {engine_o, addr_o, block_q} <= {4'd0, next_block, next_block};
      if (last_engine_q && last_block) begin
        group_q <= next_block;
        heads_q <= heads_q - 16'(HEAD_PAR);
      end
    end
    if (start_i) {engine_o, heads_q, addr_o, block_q, group_q} <= {4'd0, heads_i, {3{base_i}}};
    valid_o <= rst_ni && (launch_i || (valid_o && !(next_i && final_o)));
  end
endmodule
