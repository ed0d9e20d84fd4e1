// Holds one tile of C, or two, and adds up the partial sums of successive tiles along K.
// Word w of row r is at r * ROW_WORDS + w. Each tile has a RAM of its own, because the storer reads
// one while the other is read and written. A word must rest four cycles between additions.
module gemm_result_buffer #(
    parameter int COLS      = 16,
    parameter int SUM_BITS  = 22,
    parameter int C_BITS    = 32,
    parameter bit SIGNED    = 1,
    parameter int ROW_WORDS = 2,
    parameter int DEPTH     = 64,
    parameter int ADDR_BITS = 6,
    parameter int BUFFERS   = 2,
    parameter int SIZE_BITS = 12
) (
    input  logic                     clk_i,
    input  logic                     rst_ni,
    // A block of sums, announced three cycles ahead of its first row
    input  logic                     block_i,
    input  logic [    ADDR_BITS-1:0] block_addr_i,
    input  logic [    SIZE_BITS-1:0] block_rows_i,
    input  logic                     block_adds_i,   // to what the buffer holds
    input  logic                     block_final_i,  // it completes the tile
    input  logic [COLS*SUM_BITS-1:0] sums_i,
    // The storer's port; data comes two cycles after its address
    output logic                     fresh_o,        // a finished tile waits
    input  logic                     release_i,      // with the last read of that tile
    input  logic [    ADDR_BITS-1:0] addr_i,
    output logic [  COLS*C_BITS-1:0] word_o
);
  localparam int WORD_BITS = COLS * C_BITS;

  logic active_q, adds_q, final_q, half_q, last_row;
  logic [ADDR_BITS-1:0] addr_q;
  logic [SIZE_BITS-1:0] rows_left_q;

  assign last_row = active_q && rows_left_q == SIZE_BITS'(1);

  always_ff @(posedge clk_i) begin
    active_q    <= block_i || (active_q && !last_row);
    addr_q      <= block_i ? block_addr_i : addr_q + ADDR_BITS'(ROW_WORDS);
    rows_left_q <= block_i ? block_rows_i : rows_left_q - 1'b1;
    if (block_i) {adds_q, final_q} <= {block_adds_i, block_final_i};
    if (last_row && final_q) half_q <= BUFFERS == 2 && !half_q;
    if (!rst_ni) {active_q, half_q} <= '0;
  end

  // Read, wait, add, write: bit i of each of these belongs to the row read i + 1 cycles ago.
  logic [2:0] writes_q, halves_q, finishes_q;
  logic [1:0] adding_q, store_halves_q, fresh_q;
  logic store_half_q;
  logic [ADDR_BITS-1:0] write_addr;
  logic [BUFFERS*WORD_BITS-1:0] held;
  logic [WORD_BITS-1:0] low, high, partial, total_q;

  dse_delay #(
      .WIDTH (ADDR_BITS),
      .CYCLES(3)
  ) i_write_addr (
      .clk_i,
      .data_i(addr_q),
      .data_o(write_addr)
  );

  assign low     = held[WORD_BITS-1:0];
  assign high    = held[BUFFERS*WORD_BITS-1-:WORD_BITS];
  assign partial = !adding_q[1] ? '0 : halves_q[1] ? high : low;
  assign word_o  = store_halves_q[1] ? high : low;
  assign fresh_o = fresh_q != '0;

  always_ff @(posedge clk_i) begin
    writes_q       <= {writes_q[1:0], active_q};
    halves_q       <= {halves_q[1:0], half_q};
    finishes_q     <= {finishes_q[1:0], last_row && final_q};
    adding_q       <= {adding_q[0], adds_q};
    store_halves_q <= {store_halves_q[0], store_half_q};
    store_half_q   <= BUFFERS == 2 && store_half_q != release_i;
    fresh_q        <= fresh_q + 2'(finishes_q[2]) - 2'(release_i);
    if (!rst_ni) {finishes_q, store_half_q, fresh_q} <= '0;
  end

  for (genvar j = 0; j < COLS; j++) begin : gen_adder
    logic [SUM_BITS-1:0] sum;
    logic [  C_BITS-1:0] extended;
    assign sum      = sums_i[j*SUM_BITS+:SUM_BITS];
    assign extended = C_BITS'({{C_BITS{SIGNED && sum[SUM_BITS-1]}}, sum});
    always_ff @(posedge clk_i) total_q[j*C_BITS+:C_BITS] <= partial[j*C_BITS+:C_BITS] + extended;
  end

  for (genvar h = 0; h < BUFFERS; h++) begin : gen_tile
    dse_ram #(
        .WIDTH    (WORD_BITS),
        .ADDR_BITS(ADDR_BITS),
        .DEPTH    (DEPTH)
    ) i_ram (
        .clk_i,
        .write_i     (writes_q[2] && halves_q[2] == 1'(h)),
        .write_addr_i(write_addr),
        .write_data_i(total_q),
        .read_addr_i (active_q && half_q == 1'(h) ? addr_q : addr_i),
        .read_data_o (held[h*WORD_BITS+:WORD_BITS])
    );
  end
endmodule
