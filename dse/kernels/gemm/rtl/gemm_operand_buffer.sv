// Holds one, two or four tiles, in words of WORD_BYTES that are zero-padded at a row's end.
//
// Rows are kept in blocks of BLOCK_ROWS, spread over banks of BANK_ROWS. Word w of a block's row r
// is in bank r / BANK_ROWS, at (block * ROW_WORDS + w) * BANK_ROWS + r % BANK_ROWS.
// All banks are read at once; data comes two cycles after its address.
module gemm_operand_buffer #(
    parameter int BUS_BYTES     = 16,
    parameter int ELEMENT_BYTES = 1,
    parameter int WORD_BYTES    = 16,
    parameter int ROW_WORDS     = 4,
    parameter int BLOCK_ROWS    = 1,
    parameter int BANK_ROWS     = 1,   // a power of two
    parameter int BANKS         = 1,
    parameter int DEPTH         = 64,  // of one tile
    parameter int ADDR_BITS     = 6,
    parameter int BUFFERS       = 2,
    parameter int SIZE_BITS     = 12,
    parameter     STYLE         = "block"
) (
    input  logic                          clk_i,
    input  logic                          rst_ni,
    // Rows from dse_axi_reader
    input  logic                          valid_i,
    output logic                          ready_o,
    input  logic [       8*BUS_BYTES-1:0] data_i,
    input  logic [         SIZE_BITS-1:0] skip_i,
    input  logic [         SIZE_BITS-1:0] tail_i,
    input  logic                          last_i,
    input  logic                          last_row_i,
    // Reading
    output logic                          fresh_o,  // a whole tile waits to be taken
    input  logic                          take_i,   // read that tile from the next cycle on
    input  logic [         ADDR_BITS-1:0] addr_i,
    output logic [BANKS*8*WORD_BYTES-1:0] words_o
);
  localparam int ROW_BITS = $clog2(BLOCK_ROWS + BANK_ROWS);
  localparam int SLOT_BITS = BUFFERS == 4 ? 2 : 1;
  localparam int RAM_DEPTH = BUFFERS * DEPTH;
  localparam int RAM_BITS = RAM_DEPTH > 1 ? $clog2(RAM_DEPTH) : 1;

  logic word_valid, word_last, last_row_q, unused_first;
  logic [8*WORD_BYTES-1:0] word, word_q;
  logic [WORD_BYTES-1:0] unused_keep;

  dse_gearbox #(
      .IN_BYTES  (BUS_BYTES),
      .OUT_BYTES (WORD_BYTES),
      .LANE_BYTES(ELEMENT_BYTES),
      .SIZE_BITS (SIZE_BITS)
  ) i_gearbox (
      .clk_i,
      .rst_ni,
      .valid_i,
      .ready_o,
      .data_i,
      .skip_i,
      .lead_i (SIZE_BITS'(0)),
      .tail_i,
      .last_i,
      .first_o(unused_first),
      .valid_o(word_valid),
      .ready_i(1'b1),
      .data_o (word),
      .keep_o (unused_keep),
      .last_o (word_last)
  );

  // Tiles interleave, so that choosing one takes no adder.
  function automatic logic [RAM_BITS-1:0] place(input logic [ADDR_BITS-1:0] addr,
                                                input logic [SLOT_BITS-1:0] slot);
    place = BUFFERS > 1 ? RAM_BITS'({addr, slot}) : RAM_BITS'(addr);
  endfunction

  logic [ADDR_BITS-1:0] block_q, next_block, column_q, bank_row;
  logic [ROW_BITS-1:0] row_q;
  logic [RAM_BITS-1:0] write_addr_q;
  logic [BANKS-1:0] write_q;
  logic [SLOT_BITS:0] fresh_q;
  logic [SLOT_BITS-1:0] write_slot_q, read_slot_q;
  logic ends_block, ends_tile;

  assign bank_row   = ADDR_BITS'(row_q) & ADDR_BITS'(BANK_ROWS - 1);
  assign ends_block = row_q == ROW_BITS'(BLOCK_ROWS - 1);
  assign ends_tile  = word_last && last_row_q;
  assign next_block = ends_block ? block_q + ADDR_BITS'(ROW_WORDS * BANK_ROWS) : block_q;
  assign fresh_o    = fresh_q != '0;

  always_ff @(posedge clk_i) begin
    if (valid_i && ready_o) last_row_q <= last_row_i;
    word_q       <= word;
    write_addr_q <= place(column_q | bank_row, write_slot_q);
    for (int i = 0; i < BANKS; i++)
      write_q[i] <= word_valid && row_q >> $clog2(BANK_ROWS) == ROW_BITS'(i);

    if (word_last) begin
      row_q    <= ends_block ? '0 : row_q + 1'b1;
      block_q  <= next_block;
      column_q <= next_block;
    end else if (word_valid) begin
      column_q <= column_q + ADDR_BITS'(BANK_ROWS);
    end
    if (ends_tile || !rst_ni) {row_q, block_q, column_q} <= '0;

    if (ends_tile != take_i) fresh_q <= take_i ? fresh_q - 1'b1 : fresh_q + 1'b1;
    if (ends_tile) write_slot_q <= write_slot_q + 1'b1;
    if (take_i) read_slot_q <= read_slot_q + 1'b1;
    if (!rst_ni) begin
      {fresh_q, write_slot_q} <= '0;
      read_slot_q             <= '1;
    end
  end

  for (genvar i = 0; i < BANKS; i++) begin : gen_bank
    dse_ram #(
        .WIDTH    (8 * WORD_BYTES),
        .ADDR_BITS(RAM_BITS),
        .DEPTH    (RAM_DEPTH),
        .STYLE    (STYLE)
    ) i_ram (
        .clk_i,
        .write_i     (write_q[i]),
        .write_addr_i(write_addr_q),
        .write_data_i(word_q),
        .read_addr_i (place(addr_i, read_slot_q)),
        .read_data_o (words_o[i*8*WORD_BYTES+:8*WORD_BYTES])
    );
  end
endmodule
