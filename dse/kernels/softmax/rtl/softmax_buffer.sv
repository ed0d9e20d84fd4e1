// Holds rows until each has its note: its peak, or the reciprocal of its sum. A place is reserved
// when a beat starts on its way here. Data and note come two cycles after read_i.
module softmax_buffer #(
    parameter int WIDTH     = 8,
    parameter int NOTE_BITS = 8,
    parameter int BEATS     = 64,  // a power of two
    parameter int ROWS      = 2,
    parameter     STYLE     = "block"
) (
    input  logic                 clk_i,
    input  logic                 rst_ni,
    output logic                 room_o,
    input  logic [          1:0] reserve_i,  // a beat's marks
    input  logic                 write_i,
    input  logic [    WIDTH-1:0] data_i,
    input  logic                 noted_i,
    input  logic [NOTE_BITS-1:0] note_i,
    output logic                 valid_o,
    output logic                 last_o,
    input  logic                 read_i,
    output logic [    WIDTH-1:0] data_o,
    output logic [NOTE_BITS-1:0] note_o
);
  localparam int BITS = $clog2(BEATS), COUNT_BITS = $clog2(softmax::BEATS + 1);

  logic [BITS-1:0] head_q, tail_q;
  logic [BITS:0] held_q;
  logic [COUNT_BITS-1:0] in_count_q, out_count_q, length;
  logic [NOTE_BITS-1:0] note;
  logic row_room, unused_length, unused_room;

  assign room_o = !held_q[BITS] && row_room;
  assign last_o = out_count_q == length;

  always_ff @(posedge clk_i) begin
    if (reserve_i[1]) in_count_q <= reserve_i[0] ? '0 : in_count_q + 1'b1;
    if (write_i) tail_q <= tail_q + 1'b1;
    if (read_i) head_q <= head_q + 1'b1;
    if (read_i) out_count_q <= last_o ? '0 : out_count_q + 1'b1;
    if (reserve_i[1] != read_i) held_q <= read_i ? held_q - 1'b1 : held_q + 1'b1;
    if (!rst_ni) {in_count_q, out_count_q, head_q, tail_q, held_q} <= '0;
  end

  dse_fifo #(
      .WIDTH(COUNT_BITS),
      .DEPTH(ROWS)
  ) i_lengths (
      .clk_i,
      .rst_ni,
      .valid_i(&reserve_i),
      .ready_o(row_room),
      .data_i (in_count_q),
      .valid_o(unused_length),
      .ready_i(read_i && last_o),
      .data_o (length)
  );

  dse_fifo #(
      .WIDTH(NOTE_BITS),
      .DEPTH(ROWS)
  ) i_notes (
      .clk_i,
      .rst_ni,
      .valid_i(noted_i),
      .ready_o(unused_room),
      .data_i (note_i),
      .valid_o,
      .ready_i(read_i && last_o),
      .data_o (note)
  );
  dse_delay #(.WIDTH(NOTE_BITS), .CYCLES(2)) i_note (.clk_i, .data_i(note), .data_o(note_o));

  dse_ram #(
      .WIDTH    (WIDTH),
      .ADDR_BITS(BITS),
      .DEPTH    (BEATS),
      .STYLE    (STYLE)
  ) i_ram (
      .clk_i,
      .write_i,
      .write_addr_i(tail_q),
      .write_data_i(data_i),
      .read_addr_i (head_q),
      .read_data_o (data_o)
  );
endmodule
