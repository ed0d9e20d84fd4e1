// Applies one axis's boundary. Of the items that LANES neighbouring windows cover, it replaces
// those that lie beyond the grid. items_i comes a cycle after at_i, and items_o a cycle after that.
module stencil_edges #(
    parameter int                            CELLS  = 1,  // in an item
    parameter int                            LANES  = 1,
    parameter int                            BEFORE = 1,
    parameter int                            AFTER  = 1,
    parameter int                            MODE   = stencil::EDGE,
    parameter int                            EXTENT = 16,
    parameter logic [stencil::CELL_BITS-1:0] FILL   = '0,
    localparam int                           BITS   = CELLS * stencil::CELL_BITS,
    localparam int                           SPAN   = BEFORE + LANES + AFTER
) (
    input  logic                 clk_i,
    input  logic                 valid_i,
    input  stencil::coord_t      at_i,      // of the first of the LANES newest items
    input  stencil::coord_t      extent_i,
    input  logic [SPAN*BITS-1:0] items_i,   // oldest first
    output logic [SPAN*BITS-1:0] items_o
);
  localparam int W = stencil::COORD_BITS;
  localparam bit REPLACES = MODE != stencil::OPEN && MODE != stencil::PERIODIC;

  // The item that stands in for item `i`, when that lies at `at`.
  function automatic int stand_in(input int i, input int at);
    int folded;
    folded = (at % (2 * EXTENT) + 2 * EXTENT) % (2 * EXTENT);
    if (MODE == stencil::REFLECT) stand_in = folded < EXTENT ? folded : 2 * EXTENT - 1 - folded;
    else stand_in = at < 0 ? 0 : EXTENT - 1;
    stand_in = stand_in + i - at;
    if (stand_in < 0 || stand_in >= SPAN) stand_in = i;  // no result reads it
  endfunction

  // Bit n: the grid's first cell is item n, or its last is.
  logic [SPAN-1:0] starts_q, ends_q;
  stencil::coord_t past_end;

  assign past_end = at_i - extent_i;

  for (genvar i = 0; i < SPAN; i++) begin : gen_item
    // An end of the grid matters to this item only if some lane's own cell is on the grid.
    localparam int MOST_BEFORE = !REPLACES ? 0 : i < LANES ? BEFORE : BEFORE + LANES - 1 - i;
    localparam int MOST_AFTER = !REPLACES ? 0 : i - BEFORE < AFTER ? i - BEFORE : AFTER;
    logic [BITS-1:0] item;

    always_comb begin
      item = items_i[i*BITS+:BITS];
      for (int d = 1; d <= MOST_BEFORE; d++)
        if (starts_q[i+d])
          item = MODE == stencil::CONSTANT ? {CELLS{FILL}} : items_i[stand_in(i, -d)*BITS+:BITS];
      for (int d = 1; d <= MOST_AFTER; d++)
        if (ends_q[i-d])
          item = MODE == stencil::CONSTANT ? {CELLS{FILL}}
               : items_i[stand_in(i, EXTENT-1+d)*BITS+:BITS];
    end

    always_ff @(posedge clk_i) begin
      items_o[i*BITS+:BITS] <= item;
      if (valid_i) begin
        starts_q[i] <= at_i == W'(BEFORE + AFTER - i);
        ends_q[i]   <= past_end == W'(BEFORE + AFTER - i - 1);
      end
    end
  end

  logic unused;
  assign unused = ^{starts_q, ends_q};
endmodule
