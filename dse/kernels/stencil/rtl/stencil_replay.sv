// Gives a stream its periodic halos. It stores a block, which is a row, a plane or the frame, by
// the outermost periodic axis, and plays it back wrapped round. The cells at the ends of each row
// are also kept apart, so that a beat across the seam takes one cycle like any other.
module stencil_replay #(
    localparam int PAR  = stencil::PAR,
    localparam int BITS = stencil::CELL_BITS
) (
    input  logic                clk_i,
    input  logic                rst_ni,
    input  logic                valid_i,
    output logic                ready_o,
    input  logic [PAR*BITS-1:0] cells_i,
    output logic                valid_o,
    input  logic                ready_i,
    output logic [PAR*BITS-1:0] cells_o
);
  localparam bit Z_WRAPS = stencil::Z_MODE == stencil::PERIODIC;
  localparam bit Y_WRAPS = stencil::Y_MODE == stencil::PERIODIC;
  localparam bit X_WRAPS = stencil::X_MODE == stencil::PERIODIC;
  localparam int PLANES = Z_WRAPS ? 32'(stencil::Z_EXTENT) : 1;
  localparam int ROWS = Z_WRAPS || Y_WRAPS ? 32'(stencil::Y_EXTENT) : 1;
  localparam int COLS = 32'(stencil::X_EXTENT), BEATS = (COLS + PAR - 1) / PAR;
  localparam int Z_LEAD = 32'(stencil::Z_LEAD);
  localparam int Y_LEAD = 32'(stencil::Y_LEAD);
  localparam int X_LEAD = 32'(stencil::X_LEAD);
  localparam int OUT_PLANES = PLANES + (Z_WRAPS ? Z_LEAD + 32'(stencil::Z_TRAIL) : 0);
  localparam int OUT_ROWS = ROWS + (Y_WRAPS ? Y_LEAD + 32'(stencil::Y_TRAIL) : 0);
  localparam int OUT_BEATS = X_WRAPS ? stencil::RASTER_BEATS : BEATS;
  localparam int BLOCK = PLANES * ROWS, SLOTS = stencil::REPLAY_BLOCKS * BLOCK;  // in rows
  localparam int DEPTH = SLOTS * BEATS > 1 ? SLOTS * BEATS : 2, ADDR_BITS = $clog2(DEPTH);
  localparam int SLOT_BITS = SLOTS > 1 ? $clog2(SLOTS) : 1, W = stencil::COORD_BITS;
  localparam logic [SLOT_BITS-1:0] FIRST_PLANE =
      SLOT_BITS'((PLANES - Z_LEAD % PLANES) % PLANES * ROWS);
  localparam logic [SLOT_BITS-1:0] FIRST_ROW = SLOT_BITS'((ROWS - Y_LEAD % ROWS) % ROWS);

  logic [1:0] blocks_q;  // stored, and not yet played
  logic stores, stored, plays, played, room;

  assign ready_o = blocks_q != 2'(stencil::REPLAY_BLOCKS);
  assign stores  = valid_i && ready_o;
  assign plays   = blocks_q != '0 && room;

  // Store
  logic [W-1:0] in_beat_q;
  logic [SLOT_BITS-1:0] in_slot_q;
  logic [ADDR_BITS-1:0] in_addr_q, write_addr;
  logic [PAR*BITS-1:0] write_cells;
  logic row_stored, all_stored, write;

  assign row_stored = stores && in_beat_q == W'(BEATS - 1);
  assign all_stored = row_stored && in_slot_q == SLOT_BITS'(SLOTS - 1);
  assign stored     = all_stored || (row_stored && in_slot_q == SLOT_BITS'(BLOCK - 1));

  always_ff @(posedge clk_i) begin
    if (stores) {in_beat_q, in_addr_q} <= {in_beat_q + 1'b1, in_addr_q + 1'b1};
    if (row_stored) {in_beat_q, in_slot_q} <= {W'(0), in_slot_q + 1'b1};
    if (all_stored || !rst_ni) {in_beat_q, in_slot_q, in_addr_q} <= '0;
    blocks_q <= rst_ni ? blocks_q + 2'(stored) - 2'(played) : '0;
  end

  // Writes wait as long as reads take to find their address, so that neither overtakes the other.
  dse_delay #(.WIDTH(1 + ADDR_BITS + PAR * BITS), .CYCLES(2)) i_write (
      .clk_i, .data_i({stores, in_addr_q, cells_i}), .data_o({write, write_addr, write_cells})
  );

  // Play
  logic [W-1:0] beat_q, rows_q, planes_q, body, body_q;
  logic [SLOT_BITS-1:0] block_q, plane_q, row_q, slot_q;
  logic [ADDR_BITS-1:0] read_addr_q;
  logic [PAR*BITS-1:0] word, cells, cells_q;
  logic row_played, plane_played;

  assign row_played   = plays && beat_q == W'(OUT_BEATS - 1);
  assign plane_played = row_played && rows_q == W'(OUT_ROWS - 1);
  assign played       = plane_played && planes_q == W'(OUT_PLANES - 1);
  assign body         = beat_q - W'(X_LEAD / PAR);

  always_ff @(posedge clk_i) begin
    if (plays) beat_q <= row_played ? '0 : beat_q + 1'b1;
    if (row_played) begin
      rows_q <= rows_q + 1'b1;
      row_q  <= row_q == SLOT_BITS'(ROWS - 1) ? '0 : row_q + 1'b1;
    end
    if (plane_played) begin
      planes_q <= planes_q + 1'b1;
      plane_q  <= plane_q == SLOT_BITS'(BLOCK - ROWS) ? '0 : plane_q + SLOT_BITS'(ROWS);
    end
    if (plane_played || !rst_ni) {rows_q, row_q} <= {W'(0), FIRST_ROW};
    if (played || !rst_ni) {planes_q, plane_q} <= {W'(0), FIRST_PLANE};
    if (played) block_q <= SLOT_BITS'(SLOTS - BLOCK) - block_q;
    if (!rst_ni) {beat_q, block_q} <= '0;

    slot_q      <= block_q + plane_q + row_q;
    body_q      <= body < W'(BEATS) ? body : '0;
    read_addr_q <= ADDR_BITS'(stencil::times(32'(slot_q), BEATS) + 32'(body_q));
    cells_q     <= cells;
  end

  dse_ram #(
      .WIDTH    (PAR * BITS),
      .ADDR_BITS(ADDR_BITS),
      .DEPTH    (DEPTH),
      .STYLE    (stencil::LINE_MEMORY)
  ) i_rows (
      .clk_i,
      .write_i     (write),
      .write_addr_i(write_addr),
      .write_data_i(write_cells),
      .read_addr_i (read_addr_q),
      .read_data_o (word)
  );

  if (X_WRAPS) begin : gen_ends
    localparam int BEFORE = stencil::CHAIN * stencil::X_BEFORE;
    localparam int ENDS = BEFORE + 32'(stencil::X_TRAIL);

    // Where an end cell lies in the raster's line, and which cell of the row it is.
    function automatic int in_line(input int i);
      in_line = X_LEAD + i - BEFORE + (i < BEFORE ? 0 : COLS);
    endfunction
    function automatic int in_row(input int i);
      in_row = ((i - BEFORE) % COLS + COLS) % COLS;
    endfunction

    logic [ENDS*BITS-1:0] ends_q, ends;
    logic [PAR*BITS-1:0] in_cells_q;
    logic [W-1:0] seen_beat_q, beat;
    logic [SLOT_BITS-1:0] write_slot, read_slot_q;
    logic seen_q, write_ends;

    always_ff @(posedge clk_i) begin
      {seen_q, seen_beat_q, in_cells_q, read_slot_q} <= {stores, in_beat_q, cells_i, slot_q};
      for (int i = 0; i < ENDS; i++)
        if (seen_q && seen_beat_q == W'(in_row(i) / PAR))
          ends_q[i*BITS+:BITS] <= in_cells_q[in_row(i)%PAR*BITS+:BITS];
    end

    dse_delay #(.WIDTH(1 + SLOT_BITS), .CYCLES(2)) i_slot (
        .clk_i, .data_i({row_stored, in_slot_q}), .data_o({write_ends, write_slot})
    );
    dse_delay #(.WIDTH(W), .CYCLES(4)) i_beat (.clk_i, .data_i(beat_q), .data_o(beat));

    dse_ram #(
        .WIDTH    (ENDS * BITS),
        .ADDR_BITS(SLOT_BITS),
        .DEPTH    (SLOTS > 1 ? SLOTS : 2),
        .STYLE    (stencil::ENDS_MEMORY)
    ) i_ends (
        .clk_i,
        .write_i     (write_ends),
        .write_addr_i(write_slot),
        .write_data_i(ends_q),
        .read_addr_i (read_slot_q),
        .read_data_o (ends)
    );

    always_comb begin
      cells = word;
      for (int i = 0; i < ENDS; i++)
        if (beat == W'(in_line(i) / PAR)) cells[in_line(i)%PAR*BITS+:BITS] = ends[i*BITS+:BITS];
    end

    logic unused;
    assign unused = ^in_cells_q;
  end else begin : gen_no_ends
    assign cells = word;
  end

  dse_credit_fifo #(
      .WIDTH  (PAR * BITS),
      .LATENCY(5)
  ) i_out (
      .room_o   (room),
      .reserve_i(plays),
      .data_i   (cells_q),
      .data_o   (cells_o),
      .*
  );
endmodule
