// Lists the spans of bytes that a pass reads or writes. A row is one span, or more where it wraps
// round a periodic axis. All its stages move when ready_i is high.
module stencil_spans #(
    parameter bit  READS     = 1,
    parameter int  BYTES     = 1,  // of a cell
    localparam int ADDR_BITS = stencil::ADDR_BITS,
    localparam int SIZE_BITS = stencil::SIZE_BITS
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    input  logic                 start_i,
    input  logic [ADDR_BITS-1:0] base_i,
    input  stencil::place_t      grid_i,    // extents of the grid at base_i
    input  stencil::place_t      result_i,
    output logic                 valid_o,
    input  logic                 ready_i,
    output logic [ADDR_BITS-1:0] addr_o,
    output logic [SIZE_BITS-1:0] bytes_o,
    output logic [          7:0] engine_o,
    output logic                 ends_row_o,
    output logic                 final_o
);
  localparam int SHIFT = $clog2(BYTES);
  localparam bit Z_WRAPS = READS && stencil::Z_MODE == stencil::PERIODIC;
  localparam bit Y_WRAPS = READS && stencil::Y_MODE == stencil::PERIODIC;
  localparam bit X_WRAPS = READS && stencil::X_MODE == stencil::PERIODIC;

  stencil::place_t grid, wrapped, place_q;
  stencil::line_t line;
  stencil::coord_t cells_q, x_q, left_q, room_q;
  logic [stencil::INDEX_BITS-1:0] row_q;
  logic [8:0] placed_notes_q, notes_q;
  logic line_valid, placed_q, found_q, more, move;

  assign grid = stencil::known(grid_i);
  assign more = X_WRAPS && found_q && left_q > room_q;
  assign move = ready_i && !more;

  stencil_walker #(
      .HALO   (READS),
      .ENGINES(stencil::ROW_PAR > 1)
  ) i_walker (
      .clk_i,
      .rst_ni,
      .start_i,
      .extents_i(result_i),
      .valid_o  (line_valid),
      .ready_i  (move),
      .line_o   (line)
  );

  stencil_wrap #(.TURNS(Z_WRAPS ? stencil::Z_TURNS : 0)) i_z (
      .at_i(line.z), .extent_i(grid.z), .at_o(wrapped.z)
  );
  stencil_wrap #(.TURNS(Y_WRAPS ? stencil::Y_TURNS : 0)) i_y (
      .at_i(line.y), .extent_i(grid.y), .at_o(wrapped.y)
  );
  stencil_wrap #(.TURNS(X_WRAPS ? stencil::X_TURNS : 0)) i_x (
      .at_i(line.x_start), .extent_i(grid.x), .at_o(wrapped.x)
  );

  always_ff @(posedge clk_i) begin
    if (move) begin
      placed_q <= line_valid && (Z_WRAPS || line.z < grid.z)
          && (Y_WRAPS || (line.y >= 0 && line.y < grid.y));
      place_q <= wrapped;
      cells_q <= (X_WRAPS || line.x_stop < grid.x ? line.x_stop : grid.x) - line.x_start;
      placed_notes_q <= {line.engine, line.last};

      found_q <= placed_q;
      row_q <= (stencil::INDEX_BITS)'(stencil::times(32'(place_q.z), stencil::PLANE_PITCH)
          + stencil::times(32'(place_q.y), stencil::ROW_PITCH));
      {x_q, left_q, room_q} <= {place_q.x, cells_q, grid.x - place_q.x};
      notes_q <= placed_notes_q;
    end else if (ready_i) begin
      x_q <= '0;
      {left_q, room_q} <= {left_q - room_q, grid.x};
    end
    if (ready_i) begin
      valid_o <= found_q;
      addr_o <= base_i + (ADDR_BITS'(row_q) << SHIFT) + (ADDR_BITS'(x_q) << SHIFT);
      bytes_o <= (more ? SIZE_BITS'(room_q) : SIZE_BITS'(left_q)) << SHIFT;
      {engine_o, final_o, ends_row_o} <= {notes_q, !more};
    end
    if (!rst_ni) {placed_q, found_q, valid_o} <= '0;
  end

  logic unused;
  assign unused = ^{line.x_keep, line.first, line.keep};
endmodule
