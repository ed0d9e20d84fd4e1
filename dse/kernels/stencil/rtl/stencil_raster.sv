// Sweeps each tile and its halo through ROW_PAR engines in step, and gives the beats that hold
// results. Where the raster lies beyond the grid it takes no input, and only pushes results out.
module stencil_raster #(
    parameter bit  ENDLESS   = 0,
    localparam int ENGINES   = stencil::ROW_PAR,
    localparam int IN_BITS   = stencil::PAR * stencil::CELL_BITS,
    localparam int OUT_BITS  = stencil::PAR * stencil::OUT_BITS,
    localparam int LANE_BITS = $clog2(stencil::PAR + 1)
) (
    input  logic                        clk_i,
    input  logic                        rst_ni,
    input  logic                        start_i,
    input  logic                        first_pass_i,
    input  stencil::place_t             source_i,  // extents
    input  stencil::place_t             result_i,
    input  logic [         ENGINES-1:0] valid_i,
    output logic [         ENGINES-1:0] ready_o,
    input  logic [ ENGINES*IN_BITS-1:0] cells_i,
    output logic                        valid_o,
    input  logic                        ready_i,
    output logic [ENGINES*OUT_BITS-1:0] cells_o,
    output logic [         ENGINES-1:0] engines_o,  // whose cells are results
    output logic [       LANE_BITS-1:0] skip_o,     // where a row starts in its first beat
    output logic [       LANE_BITS-1:0] tail_o,     // where it ends in its last
    output logic                        first_o,
    output logic                        last_o,
    output logic                        final_o     // in the last row of the pass
);
  localparam int W = stencil::COORD_BITS;
  localparam stencil::coord_t PAR = W'(stencil::PAR);
  localparam int LATENCY = stencil::CHAIN * stencil::CORE_LATENCY;
  localparam int REST_BITS = $clog2(stencil::FOLD + 3);
  localparam int NOTE_BITS = ENGINES + 2 * LANE_BITS + 3;

  stencil::place_t source, result;
  stencil::line_t next;
  logic next_valid, next_ready;

  assign source = stencil::known(source_i);
  assign result = stencil::known(result_i);

  stencil_walker #(
      .ENDLESS(ENDLESS)
  ) i_walker (
      .clk_i,
      .rst_ni,
      .start_i,
      .extents_i(result_i),
      .valid_o  (next_valid),
      .ready_i  (next_ready),
      .line_o   (next)
  );

  stencil::coord_t z_q, x_q, left_q, skip_q, left, skip;
  logic [ENGINES-1:0] loads_q, keeps_q, needs;
  logic [REST_BITS-1:0] rest_q, rest;
  logic [1:0] young_q;  // the line's second beat, and its first
  logic active_q, rested_q, last_q, on_grid_q, keep_line_q, keep_q, kept_q, top_q, final_q;
  logic room, go;

  assign needs      = on_grid_q ? loads_q : '0;
  assign go         = active_q && rested_q && room && (needs & ~valid_i) == '0;
  assign ready_o    = go ? needs : '0;
  assign next_ready = !active_q || (go && last_q);
  assign left       = next.x_stop - next.x_start;
  assign skip       = next.x_keep - next.x_start + stencil::X_TRAIL;

  // A beat takes FOLD cycles, and a line at least three, which the line buffers need.
  always_comb begin
    rest = REST_BITS'(stencil::FOLD - 1);
    if (last_q && young_q[0] && stencil::FOLD < 3) rest = REST_BITS'(2);
    if (last_q && young_q[1] && stencil::FOLD < 2) rest = REST_BITS'(1);
  end

  always_ff @(posedge clk_i) begin
    if (!rested_q) {rest_q, rested_q} <= {rest_q - 1'b1, rest_q == REST_BITS'(1)};
    if (go) begin
      {rest_q, rested_q} <= {rest, rest == '0};
      {x_q, left_q, skip_q} <= {x_q + PAR, left_q - PAR, skip_q - PAR};
      young_q   <= young_q << 1;
      last_q    <= left_q <= PAR + PAR;
      on_grid_q <= stencil::X_MODE == stencil::PERIODIC || x_q < source.x - PAR;
      keep_q    <= keep_line_q && skip_q < PAR + PAR;
      kept_q    <= keep_q;
    end
    if (next_ready) begin
      {active_q, z_q, x_q, left_q, skip_q} <= {next_valid, next.z, next.x_start, left, skip};
      {top_q, keep_line_q, final_q} <= {next.first, next.keep, next.last};
      {young_q, on_grid_q, kept_q} <= 4'b0110;
      last_q <= left <= PAR;
      keep_q <= next.keep && skip < PAR;
    end
    if (!rst_ni) {active_q, rested_q} <= 2'b01;
  end

  logic [ENGINES*OUT_BITS-1:0] results;
  logic [NOTE_BITS-1:0] notes;
  logic plane_loads, valid_q;
  logic [1:0] first_q;
  stencil::coord_t beat_z_q, beat_x_q;

  assign plane_loads = stencil::Z_MODE == stencil::PERIODIC || next.z < source.z;

  always_ff @(posedge clk_i) begin
    valid_q <= go && rst_ni;
    {first_q, beat_z_q, beat_x_q} <= {top_q && young_q[0], young_q[0], z_q, x_q};
  end

  for (genvar e = 0; e < ENGINES; e++) begin : gen_engine
    stencil::coord_t y, y_q, beat_y_q;
    logic [IN_BITS-1:0] cells_q;
    logic on_tile;

    assign y       = next.y + W'(e * stencil::TILE_ROWS);
    assign on_tile = y < result.y + stencil::Y_TRAIL;

    always_ff @(posedge clk_i) begin
      {beat_y_q, cells_q} <= {y_q, cells_i[e*IN_BITS+:IN_BITS]};
      if (next_ready) begin
        y_q <= y;
        keeps_q[e] <= on_tile;
        loads_q[e] <= plane_loads
            && (stencil::Y_MODE == stencil::PERIODIC ? on_tile : y >= 0 && y < source.y);
      end
    end

    stencil_chain i_chain (
        .clk_i,
        .rst_ni,
        .extents_i(source_i),
        .first_pass_i,
        .valid_i  (valid_q),
        .first_i  (first_q),
        .place_i  ({beat_z_q, beat_y_q, beat_x_q}),
        .cells_i  (cells_q),
        .cells_o  (results[e*OUT_BITS+:OUT_BITS])
    );
  end

  dse_delay #(
      .WIDTH (NOTE_BITS),
      .CYCLES(LATENCY + 1)
  ) i_notes (
      .clk_i,
      .data_i({keeps_q, skip_q[LANE_BITS-1:0], left_q[LANE_BITS-1:0], !kept_q, last_q, final_q}),
      .data_o(notes)
  );

  dse_credit_fifo #(
      .WIDTH  (ENGINES * OUT_BITS + NOTE_BITS),
      .LATENCY(LATENCY + 1)
  ) i_results (
      .clk_i,
      .rst_ni,
      .room_o   (room),
      .reserve_i(go && keep_q),
      .data_i   ({results, notes}),
      .valid_o,
      .ready_i,
      .data_o   ({cells_o, engines_o, skip_o, tail_o, first_o, last_o, final_o})
  );

  logic unused;
  assign unused = ^{next.engine, result};
endmodule
