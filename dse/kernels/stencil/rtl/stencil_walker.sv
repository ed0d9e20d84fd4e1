// Lists the lines of a pass, one every second cycle. From the outermost loop: groups of ROW_PAR row
// tiles, strips, planes, rows and, if asked, the engines that share a row's turn.
module stencil_walker #(
    parameter bit HALO    = 1,  // walk the raster, not only the results
    parameter bit ENGINES = 0,
    parameter bit ENDLESS = 0   // start by itself, again and again
) (
    input  logic            clk_i,
    input  logic            rst_ni,
    input  logic            start_i,
    input  stencil::place_t extents_i,  // of the results
    output logic            valid_o,
    input  logic            ready_i,
    output stencil::line_t  line_o
);
  localparam int W = stencil::COORD_BITS;
  localparam stencil::coord_t ZERO = '0, ONE = W'(1);
  localparam stencil::coord_t Z_LEAD = HALO ? stencil::Z_LEAD : ZERO;
  localparam stencil::coord_t Z_TRAIL = HALO ? stencil::Z_TRAIL : ZERO;
  localparam stencil::coord_t Y_LEAD = HALO ? stencil::Y_LEAD : ZERO;
  localparam stencil::coord_t Y_TRAIL = HALO ? stencil::Y_TRAIL : ZERO;
  localparam stencil::coord_t X_LEAD = HALO ? stencil::X_LEAD : ZERO;
  localparam stencil::coord_t X_TRAIL = HALO ? stencil::X_TRAIL : ZERO;
  localparam stencil::coord_t ROWS = stencil::TILE_ROWS, COLS = stencil::TILE_COLS;
  localparam stencil::coord_t GROUP = W'(stencil::ROW_PAR * stencil::TILE_ROWS);

  stencil::place_t extents;
  stencil::coord_t top_q, left_q, z_q, row_q, y_q;  // y_q is top_q + row_q, for this engine
  logic [7:0] engine_q;
  logic busy_q, take;
  logic [4:0] last, last_q;  // of each loop, outermost first

  assign extents = stencil::known(extents_i);
  assign take = valid_o && ready_i;
  assign last = {
    GROUP >= stencil::Y_EXTENT || top_q >= extents.y - GROUP,
    COLS >= stencil::X_EXTENT || left_q >= extents.x - COLS,
    z_q == extents.z + (Z_TRAIL - ONE),
    row_q == ROWS + Y_TRAIL - ONE || top_q + row_q == extents.y + (Y_TRAIL - ONE),
    !ENGINES || engine_q == 8'(stencil::ROW_PAR - 1) || y_q >= extents.y + (Y_TRAIL - ROWS)
  };

  always_ff @(posedge clk_i) begin
    last_q <= last;
    line_o <= {
      z_q,
      y_q,
      left_q >= X_LEAD || stencil::X_MODE == stencil::PERIODIC ? left_q - X_LEAD : ZERO,
      last[3] ? extents.x + X_TRAIL : left_q + (COLS + X_TRAIL),
      left_q,
      engine_q,
      row_q == -Y_LEAD,
      row_q >= Y_TRAIL && z_q >= Z_TRAIL,
      &last
    };
    valid_o <= busy_q && !take;
    if (take) begin
      engine_q <= last_q[0] ? '0 : engine_q + 1'b1;
      if (!last_q[0]) y_q <= y_q + ROWS;
      else if (!last_q[1]) {row_q, y_q} <= {row_q + ONE, top_q + row_q + ONE};
      else {row_q, y_q} <= {-Y_LEAD, top_q - Y_LEAD};
      if (&last_q[1:0]) z_q <= last_q[2] ? -Z_LEAD : z_q + ONE;
      if (&last_q[2:0]) left_q <= last_q[3] ? ZERO : left_q + COLS;
      if (&last_q[3:0] && !last_q[4]) {top_q, y_q} <= {top_q + GROUP, top_q + (GROUP - Y_LEAD)};
      if (&last_q) {busy_q, top_q, y_q} <= {ENDLESS, ZERO, -Y_LEAD};
    end
    if (start_i || !rst_ni) begin
      {valid_o, engine_q, top_q, left_q} <= '0;
      {busy_q, z_q, row_q, y_q} <= {rst_ni || ENDLESS, -Z_LEAD, -Y_LEAD, -Y_LEAD};
    end
  end
endmodule
