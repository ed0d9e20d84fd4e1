// The output-stationary systolic array. A moves right, B moves down, and each PE keeps one sum.
//
// It never stalls: zeros on b_i idle it. Row i of a_i runs i cycles behind b_i. Row i of the result
// is on sums_o COLS + 4 + 2 * DSP_MARGIN + i cycles after last_i, while the next block is already
// filling the array. Two last_i must be at least ROWS cycles apart.
module gemm_array #(
    parameter int ROWS       = 16,
    parameter int COLS       = 16,
    parameter int A_BITS     = 8,
    parameter bit A_SIGNED   = 1,
    parameter int B_BITS     = 8,
    parameter bit B_SIGNED   = 1,
    parameter int SUM_BITS   = 32,
    parameter bit DSP_MARGIN = 0
) (
    input  logic                     clk_i,
    input  logic [  ROWS*A_BITS-1:0] a_i,
    input  logic [  COLS*B_BITS-1:0] b_i,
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
  (* mem2reg *) logic [ROWS*A_BITS-1:0] a[COLS+1];
  (* mem2reg *) logic [ROWS-1:0] restart[COLS+1];
  (* mem2reg *) logic [ROW_BITS-1:0] finished_row[COLS+1];

  assign a[0]            = a_i;
  assign restart[0]      = restart_q;
  assign finished_row[0] = finished_row_q;

  for (genvar j = 0; j < COLS; j++) begin : gen_col
    logic [  B_BITS-1:0] b;
    logic [SUM_BITS-1:0] drained;

    dse_delay #(
        .WIDTH (B_BITS),
        .CYCLES(j)
    ) i_skew (
        .clk_i,
        .data_i(b_i[j*B_BITS+:B_BITS]),
        .data_o(b)
    );

    gemm_column #(
        .ROWS      (ROWS),
        .ROW_BITS  (ROW_BITS),
        .A_BITS    (A_BITS),
        .A_SIGNED  (A_SIGNED),
        .B_BITS    (B_BITS),
        .B_SIGNED  (B_SIGNED),
        .SUM_BITS  (SUM_BITS),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_column (
        .clk_i,
        .b_i      (b),
        .a_i      (a[j]),
        .restart_i(restart[j]),
        .row_i    (finished_row[j]),
        .a_o      (a[j+1]),
        .restart_o(restart[j+1]),
        .row_o    (finished_row[j+1]),
        .sum_o    (drained)
    );

    dse_delay #(
        .WIDTH (SUM_BITS),
        .CYCLES(COLS - 1 - j)
    ) i_deskew (
        .clk_i,
        .data_i(drained),
        .data_o(sums_o[j*SUM_BITS+:SUM_BITS])
    );
  end
endmodule
