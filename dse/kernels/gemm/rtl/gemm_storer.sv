// Reads finished tiles of C out of their buffer, a word a cycle, and offers them to dse_axi_writer.
module gemm_storer #(
    parameter int ADDR_BITS     = 32,
    parameter int BUS_BYTES     = 16,
    parameter int ELEMENT_BYTES = 4,
    parameter int WORD_BYTES    = 64,
    parameter int ROW_WORDS     = 2,
    parameter int C_ADDR_BITS   = 6,
    parameter int COLUMN_BITS   = 1,
    parameter int LATENCY       = 2,  // from a word's address to its data
    parameter int QUEUE         = 8,  // words read ahead of the writer
    parameter int SIZE_BITS     = 12
) (
    input  logic                    clk_i,
    input  logic                    rst_ni,
    input  logic [   ADDR_BITS-1:0] c_i,
    input  logic [            23:0] n_i,
    // The tile, held until release_o
    input  logic                    fresh_i,
    input  logic [   SIZE_BITS-1:0] rows_i,
    input  logic [   SIZE_BITS-1:0] cols_i,
    input  logic                    first_m_i,
    input  logic                    first_n_i,
    input  logic                    last_tile_i,
    output logic                    starts_o,
    output logic                    release_o,
    // Its buffer
    output logic [ C_ADDR_BITS-1:0] read_addr_o,
    output logic [ COLUMN_BITS-1:0] column_o,  // that word's place in its row
    input  logic [8*WORD_BYTES-1:0] read_data_i,
    // To the writer
    output logic                    valid_o,
    input  logic                    ready_i,
    output logic [8*WORD_BYTES-1:0] data_o,
    output logic [   ADDR_BITS-1:0] addr_o,
    output logic [   SIZE_BITS-1:0] bytes_o,
    output logic                    last_o,
    output logic                    final_o  // the last word of all of C
);
  logic active, room, read, last_row, ends_row_q, unused_room, unused_valid;
  logic [LATENCY-1:0] reading_q;
  logic [ADDR_BITS-1:0] row_addr;
  logic [SIZE_BITS-1:0] row_bytes, bytes_left_q, bytes_left;
  logic [C_ADDR_BITS-1:0] row_q, next_row;

  dse_tile_rows #(
      .ADDR_BITS    (ADDR_BITS),
      .BUS_BYTES    (BUS_BYTES),
      .ELEMENT_BYTES(ELEMENT_BYTES),
      .SIZE_BITS    (SIZE_BITS)
  ) i_rows (
      .clk_i,
      .rst_ni,
      .base_i (c_i),
      .width_i(n_i),
      .start_i(fresh_i),
      .rows_i,
      .cols_i,
      .top_i  (first_m_i),
      .down_i (first_n_i),
      .left_i (first_n_i),
      .right_i(1'b1),
      .valid_o(active),
      .ready_i(room && ends_row_q),
      .addr_o (row_addr),
      .bytes_o(row_bytes),
      .last_o (last_row)
  );

  assign read       = active && room;
  assign starts_o   = fresh_i && !active;
  assign release_o  = read && ends_row_q && last_row;
  assign next_row   = active ? row_q + C_ADDR_BITS'(ROW_WORDS) : '0;
  assign bytes_left = active ? row_bytes : cols_i << $clog2(ELEMENT_BYTES);

  always_ff @(posedge clk_i) begin
    if (!active || (room && ends_row_q)) begin
      row_q        <= next_row;
      read_addr_o  <= next_row;
      column_o     <= '0;
      bytes_left_q <= bytes_left;
      ends_row_q   <= bytes_left <= SIZE_BITS'(WORD_BYTES);
    end else if (room) begin
      read_addr_o  <= read_addr_o + 1'b1;
      column_o     <= column_o + 1'b1;
      bytes_left_q <= bytes_left_q - SIZE_BITS'(WORD_BYTES);
      ends_row_q   <= bytes_left_q <= SIZE_BITS'(2 * WORD_BYTES);
    end
    reading_q <= rst_ni ? {reading_q[LATENCY-2:0], read} : '0;
  end

  // A word's place is queued when it is read, which reserves room for the data behind it.
  dse_fifo #(
      .WIDTH(ADDR_BITS + SIZE_BITS + 2),
      .DEPTH(QUEUE)
  ) i_places (
      .clk_i,
      .rst_ni,
      .valid_i(active),
      .ready_o(room),
      .data_i ({row_addr, bytes_left_q, ends_row_q, ends_row_q && last_row && last_tile_i}),
      .valid_o(unused_valid),
      .ready_i(valid_o && ready_i),
      .data_o ({addr_o, bytes_o, last_o, final_o})
  );

  dse_fifo #(
      .WIDTH(8 * WORD_BYTES),
      .DEPTH(QUEUE)
  ) i_words (
      .clk_i,
      .rst_ni,
      .valid_i(reading_q[LATENCY-1]),
      .ready_o(unused_room),
      .data_i (read_data_i),
      .valid_o,
      .ready_i,
      .data_o
  );
endmodule
