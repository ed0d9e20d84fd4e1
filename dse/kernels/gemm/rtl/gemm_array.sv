// The output-stationary systolic array. A moves right, B moves down, and each PE keeps one sum.
//
// It never stalls: zeros on b_i idle it. Row i of a_i runs i cycles behind b_i. Row i of the result
// is on sums_o COLUMNS + 4 + 2 * DSP_MARGIN + i cycles after last_i, while the next block is
// already filling the array. Two last_i must be at least ROWS cycles apart.
module gemm_array #(
    parameter int  ROWS       = 16,
    parameter int  COLS       = 16,
    parameter int  A_BITS     = 8,
    parameter bit  A_SIGNED   = 1,
    parameter int  B_BITS     = 8,
    parameter bit  B_SIGNED   = 1,
    parameter int  SUM_BITS   = 32,
    parameter int  PACK       = 1,
    parameter bit  DSP_MARGIN = 0,
    localparam int COLUMNS    = COLS / PACK,  // of multipliers
    localparam int PAIR_BITS  = PACK * (B_BITS + 1) - 1,
    localparam int B_WIDTH    = COLUMNS * PAIR_BITS
) (
    input  logic                     clk_i,
    input  logic [  ROWS*A_BITS-1:0] a_i,
    input  logic [      B_WIDTH-1:0] b_i,
    input  logic                     first_i,  // b_i is a block's first row of B
    input  logic                     last_i,   // or its last
    output logic [COLS*SUM_BITS-1:0] sums_o
);
  localparam int ROW_BITS = ROWS > 8 ? $clog2(ROWS) : 3;

  logic [ROWS-1:0] restart_q;
  logic [1:0] last_q;
  logic [ROW_BITS-1:0] finished_row_q;
  logic first, last;

  dse_delay #(
      .WIDTH (2),
      .CYCLES(2 * DSP_MARGIN)
  ) i_margin (
      .clk_i,
      .data_i({first_i, last_i}),
      .data_o({first, last})
  );

  always_ff @(posedge clk_i) begin
    restart_q      <= ROWS'({restart_q, first});
    last_q         <= {last_q[0], last};
    finished_row_q <= last_q[1] ? '0 : finished_row_q + 1'b1;
  end

  // What enters column j from the left.
  (* mem2reg *) logic [ROWS*A_BITS-1:0] a[COLUMNS+1];
  (* mem2reg *) logic [ROWS-1:0] restart[COLUMNS+1];
  (* mem2reg *) logic [ROW_BITS-1:0] finished_row[COLUMNS+1];
  logic [B_WIDTH-1:0] b;
  logic [COLS*SUM_BITS-1:0] drained;

  assign a[0]            = a_i;
  assign restart[0]      = restart_q;
  assign finished_row[0] = finished_row_q;

  gemm_skew #(
      .LANES(COLUMNS),
      .BITS (PAIR_BITS)
  ) i_skew (
      .clk_i,
      .data_i(b_i),
      .data_o(b)
  );

  for (genvar j = 0; j < COLUMNS; j++) begin : gen_col
    gemm_column #(
        .ROWS      (ROWS),
        .ROW_BITS  (ROW_BITS),
        .A_BITS    (A_BITS),
        .A_SIGNED  (A_SIGNED),
        .B_BITS    (B_BITS),
        .B_SIGNED  (B_SIGNED),
        .SUM_BITS  (SUM_BITS),
        .PACK      (PACK),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_column (
        .clk_i,
        .b_i      (b[j*PAIR_BITS+:PAIR_BITS]),
        .a_i      (a[j]),
        .restart_i(restart[j]),
        .row_i    (finished_row[j]),
        .a_o      (a[j+1]),
        .restart_o(restart[j+1]),
        .row_o    (finished_row[j+1]),
        .sum_o    (drained[j*PACK*SUM_BITS+:PACK*SUM_BITS])
    );
  end

  gemm_skew #(
      .LANES(COLUMNS),
      .BITS (PACK * SUM_BITS),
      .UNDO (1)
  ) i_deskew (
      .clk_i,
      .data_i(drained),
      .data_o(sums_o)
  );
endmodule
