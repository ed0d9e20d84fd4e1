// One step of the rule. Each beat that enters gives a beat of results CORE_LATENCY cycles later,
// for the cells that lie AFTER before it along each axis. It never stalls.
module stencil_core #(
    parameter bit MAY_SKIP = 0
) (
    input  logic                                       clk_i,
    input  logic                                       rst_ni,
    input  stencil::place_t                            extents_i,
    input  logic                                       skip_i,   // pass the cells on unchanged
    input  logic                                       valid_i,
    input  logic [                                1:0] first_i,  // of its plane, and of its row
    input  stencil::place_t                            place_i,
    input  logic [stencil::PAR*stencil::CELL_BITS-1:0] cells_i,
    output logic                                       valid_o,
    output logic [ stencil::PAR*stencil::OUT_BITS-1:0] cells_o
);
  localparam int PAR = stencil::PAR, BITS = stencil::CELL_BITS, OUT_BITS = stencil::OUT_BITS;
  localparam int W = stencil::COORD_BITS;
  localparam int PLANES = stencil::Z_BEFORE + 1 + stencil::Z_AFTER;
  localparam int ROWS = stencil::Y_BEFORE + 1 + stencil::Y_AFTER;
  localparam int COLS = stencil::X_BEFORE + 1 + stencil::X_AFTER;
  localparam int COLUMN = ROWS * PLANES * BITS, SPAN = PAR + COLS - 1;
  // The cycles in which a beat reaches each part.
  localparam int AT_ROWS = PLANES > 1 ? 3 : 0, AT_COLS = AT_ROWS + (ROWS > 1 ? 3 : 0);
  localparam int AT_RULE = AT_COLS + 2, AT_END = stencil::CORE_LATENCY;

  logic [AT_END:0] age;
  logic [AT_END:1] age_q;
  stencil::place_t extents, own, late;

  always_ff @(posedge clk_i) age_q <= rst_ni ? age[AT_END-1:0] : '0;
  assign age     = {age_q, valid_i};
  assign valid_o = age[AT_END];
  assign extents = stencil::known(extents_i);

  logic [PLANES*PAR*BITS-1:0] planes;
  logic [ROWS*PLANES*PAR*BITS-1:0] rows;

  if (PLANES > 1) begin : gen_planes
    stencil_lines #(
        .CELLS (PAR),
        .DEPTH (stencil::PLANE_BEATS),
        .BEFORE(stencil::Z_BEFORE),
        .AFTER (stencil::Z_AFTER),
        .MODE  (stencil::Z_MODE),
        .EXTENT(32'(stencil::Z_EXTENT)),
        .FILL  (stencil::Z_FILL)
    ) i_planes (
        .clk_i,
        .age_i   (age[2:0]),
        .first_i (first_i[1]),
        .at_i    (place_i.z),
        .extent_i(extents.z),
        .item_i  (cells_i),
        .items_o (planes)
    );
  end else begin : gen_one_plane
    assign planes = cells_i;
  end

  if (ROWS > 1) begin : gen_rows
    logic first;
    stencil::coord_t y;

    dse_delay #(.WIDTH(1 + W), .CYCLES(AT_ROWS)) i_y (
        .clk_i, .data_i({first_i[0], place_i.y}), .data_o({first, y})
    );

    stencil_lines #(
        .CELLS (PLANES * PAR),
        .DEPTH (stencil::LINE_BEATS),
        .BEFORE(stencil::Y_BEFORE),
        .AFTER (stencil::Y_AFTER),
        .MODE  (stencil::Y_MODE),
        .EXTENT(32'(stencil::Y_EXTENT)),
        .FILL  (stencil::Y_FILL)
    ) i_rows (
        .clk_i,
        .age_i   (age[AT_ROWS+:3]),
        .first_i (first),
        .at_i    (y),
        .extent_i(extents.y),
        .item_i  (planes),
        .items_o (rows)
    );
  end else begin : gen_one_row
    assign rows = planes;
  end

  // The window's shift register, which takes PAR columns at a time.
  logic [PAR*COLUMN-1:0] arriving;
  logic [SPAN*COLUMN-1:0] columns_q, columns;
  stencil::coord_t x;

  always_comb
    for (int lane = 0; lane < PAR; lane++)
      for (int i = 0; i < ROWS * PLANES; i++)
        arriving[lane*COLUMN+i*BITS+:BITS] = rows[(i*PAR+lane)*BITS+:BITS];

  always_ff @(posedge clk_i)
    if (age[AT_COLS]) columns_q <= (SPAN * COLUMN)'({arriving, columns_q} >> (PAR * COLUMN));

  dse_delay #(.WIDTH(W), .CYCLES(AT_COLS)) i_x (.clk_i, .data_i(place_i.x), .data_o(x));

  stencil_edges #(
      .CELLS (ROWS * PLANES),
      .LANES (PAR),
      .BEFORE(stencil::X_BEFORE),
      .AFTER (stencil::X_AFTER),
      .MODE  (stencil::X_MODE),
      .EXTENT(32'(stencil::X_EXTENT)),
      .FILL  (stencil::X_FILL)
  ) i_edges (
      .clk_i,
      .valid_i (age[AT_COLS]),
      .at_i    (x),
      .extent_i(extents.x),
      .items_i (columns_q),
      .items_o (columns)
  );

  localparam bit INDEXED = stencil::Z_INDEXED || stencil::Y_INDEXED || stencil::X_INDEXED;
  localparam int OWN_CELL =
      (stencil::X_BEFORE * ROWS + stencil::Y_BEFORE) * PLANES + stencil::Z_BEFORE;

  assign own.z = place_i.z - W'(stencil::Z_AFTER);
  assign own.y = place_i.y - W'(stencil::Y_AFTER);
  assign own.x = place_i.x - W'(stencil::X_AFTER);
  dse_delay #(.WIDTH(3 * W), .CYCLES(INDEXED ? AT_COLS : 0)) i_place (
      .clk_i, .data_i(own), .data_o(late)
  );

  for (genvar lane = 0; lane < PAR; lane++) begin : gen_lane
    logic [OUT_BITS-1:0] result;
    stencil::place_t place;

    if (INDEXED) begin : gen_index
      localparam stencil::coord_t LANE = W'(lane);
      stencil::place_t held_q, wrapped;

      always_ff @(posedge clk_i) begin
        if (age[AT_COLS]) held_q <= {late.z, late.y, late.x + LANE};
        place <= wrapped;
      end
      stencil_wrap #(.TURNS(stencil::Z_TURNS)) i_z (
          .at_i(held_q.z), .extent_i(extents.z), .at_o(wrapped.z)
      );
      stencil_wrap #(.TURNS(stencil::Y_TURNS)) i_y (
          .at_i(held_q.y), .extent_i(extents.y), .at_o(wrapped.y)
      );
      stencil_wrap #(.TURNS(stencil::X_TURNS)) i_x (
          .at_i(held_q.x), .extent_i(extents.x), .at_o(wrapped.x)
      );
    end else begin : gen_no_index
      assign place = '0;
    end

    stencil_rule i_rule (
        .clk_i,
        .age_i   (age[AT_END:AT_RULE]),
        .window_i(columns[lane*COLUMN+:COLS*COLUMN]),
        .place_i (place),
        .result_o(result)
    );

    if (MAY_SKIP) begin : gen_skip
      logic [BITS-1:0] same;

      dse_delay #(.WIDTH(BITS), .CYCLES(AT_END - AT_RULE)) i_same (
          .clk_i, .data_i(columns[lane*COLUMN+OWN_CELL*BITS+:BITS]), .data_o(same)
      );
      assign cells_o[lane*OUT_BITS+:OUT_BITS] = skip_i ? same : result;
    end else begin : gen_result
      assign cells_o[lane*OUT_BITS+:OUT_BITS] = result;
    end
  end

  logic unused;
  assign unused = ^{skip_i, first_i, extents, late};
endmodule
