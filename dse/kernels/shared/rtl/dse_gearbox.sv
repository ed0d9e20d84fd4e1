// Regroups rows of bytes from beats of IN_BYTES into beats of OUT_BYTES, in any ratio.
// It takes and gives up to one beat a cycle, with no gap between rows.
// Bytes of an output beat that lie outside the row are zero, and clear in keep_o.
module dse_gearbox #(
    parameter int IN_BYTES   = 16,
    parameter int OUT_BYTES  = 6,
    parameter int LANE_BYTES = 1,  // a power of two that divides every size and offset
    parameter int SIZE_BITS  = 8,
    parameter int BYTE       = 8   // its bits; another width regroups elements of any size
) (
    input  logic                      clk_i,
    input  logic                      rst_ni,
    input  logic                      valid_i,
    output logic                      ready_o,
    input  logic [ BYTE*IN_BYTES-1:0] data_i,
    input  logic [     SIZE_BITS-1:0] skip_i,   // bytes before the row in its first input beat
    input  logic [     SIZE_BITS-1:0] lead_i,   // bytes before the row in its first output beat
    input  logic [     SIZE_BITS-1:0] tail_i,   // where the row ends in its last input beat
    input  logic                      last_i,
    output logic                      first_o,  // the next input beat starts a row
    output logic                      valid_o,
    input  logic                      ready_i,
    output logic [BYTE*OUT_BYTES-1:0] data_o,
    output logic [     OUT_BYTES-1:0] keep_o,
    output logic                      last_o
);
  localparam int LANE_SHIFT = $clog2(LANE_BYTES);
  localparam int LANE_BITS = BYTE * LANE_BYTES;
  localparam int IN = IN_BYTES / LANE_BYTES;
  localparam int OUT = OUT_BYTES / LANE_BYTES;
  localparam int HELD = IN + OUT - 1;  // a beat, and the most that can be left of earlier ones
  localparam int SHIFTS = $clog2(HELD);
  localparam int BITS = $clog2(HELD + OUT + 1);

  logic [HELD*LANE_BITS-1:0] held_q, window;
  logic [BITS-1:0] start_q;  // the lane of held_q where the next output beat starts
  logic [BITS-1:0] fill_q;  // lanes from there to the end of what has arrived
  logic [BITS-1:0] lead_q;
  logic [BITS-1:0] skip, lead, count, rest, fill;
  logic ending_q;  // the row's last input beat is held
  logic whole_q;  // fill_q makes a whole output beat
  logic spent_q;  // after one more output beat there is room for an input beat
  logic accept, emit, ending;

  assign skip  = BITS'(skip_i >> LANE_SHIFT);
  assign lead  = BITS'(lead_i >> LANE_SHIFT);
  assign count = last_i ? BITS'(tail_i >> LANE_SHIFT) : BITS'(IN);

  assign valid_o = whole_q || ending_q;
  assign last_o  = ending_q && spent_q;
  assign ready_o = !valid_o || (ready_i && spent_q);
  assign accept  = valid_i && ready_o;
  assign emit    = valid_o && ready_i;

  assign rest   = whole_q ? fill_q - BITS'(OUT) : fill_q;
  assign fill   = count + (first_o ? lead - skip : rest);
  assign ending = ending_q && !spent_q;

  function automatic logic spent(input logic [BITS-1:0] lanes, input logic is_ending);
    spent = is_ending ? lanes <= BITS'(OUT) : lanes < BITS'(2 * OUT);
  endfunction

  always_ff @(posedge clk_i) begin
    if (emit) begin
      start_q  <= start_q + BITS'(OUT);
      fill_q   <= rest;
      lead_q   <= '0;
      ending_q <= ending;
      whole_q  <= !spent_q;
      spent_q  <= spent(rest, ending_q);
    end
    if (accept) begin
      held_q   <= (HELD * LANE_BITS)'({data_i, held_q} >> (IN * LANE_BITS));
      start_q  <= BITS'(OUT - 1) + (first_o ? skip - lead : -rest);
      fill_q   <= fill;
      ending_q <= last_i;
      whole_q  <= fill >= BITS'(OUT);
      spent_q  <= spent(fill, last_i);
      first_o  <= last_i;
      if (first_o) lead_q <= lead;
    end
    if (!rst_ni) begin
      ending_q <= 1'b0;
      whole_q  <= 1'b0;
      first_o  <= 1'b1;
    end
  end

  // Longest shift first: each later stage is then narrower.
  always_comb begin
    window = held_q;
    for (int i = SHIFTS - 1; i >= 0; i--) if (start_q[i]) window = window >> (LANE_BITS << i);
  end

  for (genvar i = 0; i < OUT; i++) begin : gen_lane
    logic keep;
    assign keep = BITS'(i) >= lead_q && BITS'(i) < fill_q;
    assign keep_o[i*LANE_BYTES+:LANE_BYTES] = {LANE_BYTES{keep}};
    assign data_o[i*LANE_BITS+:LANE_BITS] = keep ? window[i*LANE_BITS+:LANE_BITS] : '0;
  end
endmodule
