// The stencil between two AXI4-Stream video ports.
module stencil_stream #(
    localparam int PAR = stencil::PAR
) (
    input  logic                                  clk_i,
    input  logic                                  rst_ni,
    input  logic                                  s_axis_tvalid,
    output logic                                  s_axis_tready,
    input  logic [8*PAR*stencil::CELL_BYTES-1:0]  s_axis_tdata,
    input  logic                                  s_axis_tlast,
    input  logic                                  s_axis_tuser,
    output logic                                  m_axis_tvalid,
    input  logic                                  m_axis_tready,
    output logic [ 8*PAR*stencil::OUT_BYTES-1:0]  m_axis_tdata,
    output logic                                  m_axis_tlast,
    output logic                                  m_axis_tuser
);
  localparam int BITS = stencil::CELL_BITS, OUT_BITS = stencil::OUT_BITS;
  localparam int COUNT_BITS = $clog2(stencil::FRAME_BEATS + 1), W = stencil::COORD_BITS;
  localparam stencil::coord_t PLANES = W'(stencil::RESULT_PLANES);
  localparam stencil::coord_t ROWS = W'(stencil::RESULT_ROWS);
  localparam stencil::coord_t COLS = W'(stencil::RESULT_COLS);

  logic [PAR*BITS-1:0] narrowed, cells, raster_cells;
  logic [COUNT_BITS-1:0] count_q;
  logic waiting, opens, between_q, valid, ready, raster_valid, raster_ready;

  always_comb
    for (int lane = 0; lane < PAR; lane++)
      narrowed[lane*BITS+:BITS] = s_axis_tdata[8*lane*stencil::CELL_BYTES+:BITS];

  dse_fifo #(
      .WIDTH(PAR * BITS + 1)
  ) i_in (
      .clk_i,
      .rst_ni,
      .valid_i(s_axis_tvalid),
      .ready_o(s_axis_tready),
      .data_i ({narrowed, s_axis_tuser}),
      .valid_o(waiting),
      .ready_i(between_q ? !opens || ready : !opens && ready),
      .data_o ({cells, opens})
  );

  // TUSER keeps frames in step: beats between frames are dropped, and a short frame is made up.
  assign valid = waiting && (opens || !between_q);

  always_ff @(posedge clk_i) begin
    if (valid && ready) {count_q, between_q} <= {count_q + 1'b1, 1'b0};
    if ((valid && ready && count_q == COUNT_BITS'(stencil::FRAME_BEATS - 1)) || !rst_ni)
      {count_q, between_q} <= {COUNT_BITS'(0), 1'b1};
  end

  if (stencil::REPLAY_BLOCKS > 0) begin : gen_replay
    stencil_replay i_replay (
        .clk_i,
        .rst_ni,
        .valid_i(valid),
        .ready_o(ready),
        .cells_i(cells),
        .valid_o(raster_valid),
        .ready_i(raster_ready),
        .cells_o(raster_cells)
    );
  end else begin : gen_direct
    assign {raster_valid, ready, raster_cells} = {valid, raster_ready, cells};
  end

  logic [PAR*OUT_BITS-1:0] results, held_q, aligned;
  logic [$clog2(PAR+1)-1:0] unused_skip, unused_tail;
  logic results_valid, room, first, last, last_row, unused_engine;

  stencil_raster #(
      .ENDLESS(1)
  ) i_raster (
      .clk_i,
      .rst_ni,
      .start_i     (1'b0),
      .first_pass_i(1'b0),
      .source_i    ({stencil::Z_EXTENT, stencil::Y_EXTENT, stencil::X_EXTENT}),
      .result_i    ({PLANES, ROWS, COLS}),
      .valid_i     (raster_valid),
      .ready_o     (raster_ready),
      .cells_i     (raster_cells),
      .valid_o     (results_valid),
      .ready_i     (room),
      .cells_o     (results),
      .engines_o   (unused_engine),
      .skip_o      (unused_skip),
      .tail_o      (unused_tail),
      .first_o     (first),
      .last_o      (last),
      .final_o     (last_row)
  );

  // A row of results starts SHIFT lanes into its first beat. If its end then SPILLS into one more
  // beat, that goes out while the next row's first is taken, which gives nothing by itself.
  localparam int SHIFT = 32'(stencil::X_TRAIL) % PAR, TAIL = (stencil::RESULT_COLS - 1) % PAR + 1;
  localparam bit SPILLS = SHIFT != 0 && SHIFT + TAIL <= PAR;

  logic spill_q, last_row_q, opens_q, out_valid, out_last;

  assign out_valid = spill_q || (results_valid && (SHIFT == 0 || !first));
  assign out_last  = SPILLS ? spill_q : last;

  always_comb begin
    aligned = SHIFT == 0 ? results : (PAR * OUT_BITS)'({results, held_q} >> (SHIFT * OUT_BITS));
    for (int lane = TAIL; lane < PAR; lane++) if (out_last) aligned[lane*OUT_BITS+:OUT_BITS] = '0;
  end

  always_ff @(posedge clk_i) begin
    if (room) begin
      spill_q <= SPILLS && results_valid && last;
      if (results_valid) {held_q, last_row_q} <= {results, last_row};
      if (out_valid) opens_q <= out_last && (SPILLS ? last_row_q : last_row);
    end
    if (!rst_ni) {spill_q, opens_q} <= 2'b01;
  end

  logic [PAR*OUT_BITS-1:0] out_cells;

  dse_fifo #(
      .WIDTH(PAR * OUT_BITS + 2)
  ) i_out (
      .clk_i,
      .rst_ni,
      .valid_i(out_valid),
      .ready_o(room),
      .data_i ({aligned, out_last, opens_q}),
      .valid_o(m_axis_tvalid),
      .ready_i(m_axis_tready),
      .data_o ({out_cells, m_axis_tlast, m_axis_tuser})
  );

  dse_widen #(
      .COUNT(PAR), .BITS(OUT_BITS), .BYTES(stencil::OUT_BYTES), .SIGNED(stencil::OUT_SIGNED)
  ) i_widen (.values_i(out_cells), .bytes_o(m_axis_tdata));

  logic unused;
  assign unused = ^{s_axis_tdata, s_axis_tlast};
endmodule
