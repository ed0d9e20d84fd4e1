// Lists the rows of a matrix tile as spans of bytes, one a cycle. Each tile is placed relative to
// the one before, so that no address needs a multiplier. Matrix rows are padded to whole bus words.
module dse_tile_rows #(
    parameter int ADDR_BITS     = 32,
    parameter int BUS_BYTES     = 16,
    parameter int ELEMENT_BYTES = 1,
    parameter int WIDTH_BITS    = 24,
    parameter int SIZE_BITS     = 12
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic [ ADDR_BITS-1:0] base_i,
    input  logic [WIDTH_BITS-1:0] width_i,  // of the matrix, in elements
    // A tile, given while valid_o is low
    input  logic                  start_i,
    input  logic [ SIZE_BITS-1:0] rows_i,
    input  logic [ SIZE_BITS-1:0] cols_i,
    input  logic                  top_i,    // it starts in row 0; if not,
    input  logic                  down_i,   // below the last tile; if not, level with it
    input  logic                  left_i,   // it starts in column 0; if not,
    input  logic                  right_i,  // right of the last tile; if not, in line with it
    // Its rows
    output logic                  valid_o,
    input  logic                  ready_i,
    output logic [ ADDR_BITS-1:0] addr_o,
    output logic [ SIZE_BITS-1:0] bytes_o,
    output logic                  last_o
);
  localparam int ELEMENT_SHIFT = $clog2(ELEMENT_BYTES);
  localparam int BYTE_BITS = $clog2(BUS_BYTES);
  localparam int OFFSET_BITS = WIDTH_BITS + ELEMENT_SHIFT + 1;
  localparam int WORD_BITS = ADDR_BITS - BYTE_BITS;

  logic [OFFSET_BITS-BYTE_BITS-1:0] stride_q;  // in bus words, as are the row addresses
  logic [WORD_BITS-1:0] row_q, top_row_q, top_row;
  logic [OFFSET_BITS-1:0] offset_q, row_bytes;
  logic [SIZE_BITS-1:0] rows_left_q;

  assign row_bytes = OFFSET_BITS'(width_i) << ELEMENT_SHIFT;
  assign top_row   = top_i ? WORD_BITS'(base_i >> BYTE_BITS) : down_i ? row_q : top_row_q;
  assign addr_o    = {row_q, BYTE_BITS'(0)} + ADDR_BITS'(offset_q);

  always_ff @(posedge clk_i) begin
    stride_q <= (OFFSET_BITS - BYTE_BITS)'((row_bytes + OFFSET_BITS'(BUS_BYTES - 1)) >> BYTE_BITS);
    if (valid_o) begin
      if (ready_i) begin
        valid_o     <= !last_o;
        row_q       <= row_q + WORD_BITS'(stride_q);
        rows_left_q <= rows_left_q - 1'b1;
        last_o      <= rows_left_q == SIZE_BITS'(2);
      end
    end else if (start_i) begin
      valid_o     <= 1'b1;
      row_q       <= top_row;
      top_row_q   <= top_row;
      rows_left_q <= rows_i;
      last_o      <= rows_i == SIZE_BITS'(1);
      bytes_o     <= cols_i << ELEMENT_SHIFT;
      if (left_i) offset_q <= '0;
      else if (right_i) offset_q <= offset_q + OFFSET_BITS'(bytes_o);
    end
    if (!rst_ni) valid_o <= 1'b0;
  end
endmodule
