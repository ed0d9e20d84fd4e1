// Line buffers: with each item, it gives those at the same place in the lines before, oldest first,
// three cycles later. A line is a row or a whole plane. A place recurs no sooner than every third
// cycle, by when it has been written back.
module stencil_lines #(
    parameter int                            CELLS  = 1,  // in an item
    parameter int                            DEPTH  = 512,
    parameter int                            BEFORE = 1,
    parameter int                            AFTER  = 1,
    parameter int                            MODE   = stencil::EDGE,
    parameter int                            EXTENT = 16,
    parameter logic [stencil::CELL_BITS-1:0] FILL   = '0,
    localparam int                           BITS   = CELLS * stencil::CELL_BITS,
    localparam int                           LINES  = BEFORE + AFTER
) (
    input  logic                      clk_i,
    input  logic [               2:0] age_i,    // bit n: an item came n cycles ago
    input  logic                      first_i,  // of its line
    input  stencil::coord_t           at_i,     // the line's position
    input  stencil::coord_t           extent_i,
    input  logic [          BITS-1:0] item_i,
    output logic [(LINES+1)*BITS-1:0] items_o
);
  localparam int ADDR_BITS = $clog2(DEPTH);

  logic [ADDR_BITS-1:0] addr, addr_q, write_addr_q, next_q;
  logic [BITS-1:0] item_q, newest_q;
  logic [LINES*BITS-1:0] older;
  stencil::coord_t at_q;

  assign addr = first_i ? '0 : next_q;

  always_ff @(posedge clk_i) begin
    if (age_i[0]) next_q <= addr + 1'b1;
    {addr_q, item_q, at_q}   <= {addr, item_i, at_i};
    {write_addr_q, newest_q} <= {addr_q, item_q};
  end

  dse_ram #(
      .WIDTH    (LINES * BITS),
      .ADDR_BITS(ADDR_BITS),
      .DEPTH    (DEPTH),
      .STYLE    (stencil::LINE_MEMORY)
  ) i_ram (
      .clk_i,
      .write_i     (age_i[2]),
      .write_addr_i(write_addr_q),
      .write_data_i((LINES * BITS)'({newest_q, older} >> BITS)),
      .read_addr_i (addr),
      .read_data_o (older)
  );

  stencil_edges #(
      .CELLS (CELLS),
      .BEFORE(BEFORE),
      .AFTER (AFTER),
      .MODE  (MODE),
      .EXTENT(EXTENT),
      .FILL  (FILL)
  ) i_edges (
      .valid_i(age_i[1]),
      .at_i   (at_q),
      .items_i({newest_q, older}),
      .*
  );
endmodule
