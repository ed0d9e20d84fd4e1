// The systolic array that holds one operand. The other moves right, and sums move down.
//
// A block's first moving operands sweep the array as a diagonal, and each PE takes its next held
// operand off a bus just as they reach it. So loading costs no cycle, and no second register.
// Row i of moving_i runs i cycles behind first_i, and takes HOP cycles to pass a column. Column
// j's sum is on sums_o ROWS + 2 + 2 * DSP_MARGIN + j * HOP cycles after row 0's operand.
module gemm_held_array #(
    parameter int  ROWS       = 16,
    parameter int  COLUMNS    = 16,  // of multipliers
    parameter int  BITS       = 8,
    parameter bit  SIGNED     = 1,
    parameter int  SUM_BITS   = 20,
    parameter int  PACK       = 1,
    parameter bit  ROW_BUSES  = 0,   // a bus runs along each row, rather than each column
    parameter int  HOP        = 1,
    parameter bit  DSP_MARGIN = 0,
    localparam int PAIR_BITS  = PACK * (BITS + 1) - 1,
    localparam int BUSES      = ROW_BUSES ? ROWS : COLUMNS
) (
    input  logic                             clk_i,
    input  logic [            ROWS*BITS-1:0] moving_i,
    input  logic [      BUSES*PAIR_BITS-1:0] buses_i,
    input  logic                             first_i,
    output logic [COLUMNS*PACK*SUM_BITS-1:0] sums_o
);
  // What enters column j from the left.
  (* mem2reg *) logic [ROWS*BITS-1:0] moving[COLUMNS+1];
  (* mem2reg *) logic [ROWS-1:0] take[COLUMNS+1];
  logic [ROWS-1:0] take_q;

  assign moving[0] = moving_i;
  assign take[0]   = ROWS'({take_q, first_i});
  always_ff @(posedge clk_i) take_q <= take[0];

  for (genvar j = 0; j < COLUMNS; j++) begin : gen_col
    logic [ROWS*PAIR_BITS-1:0] held;
    logic [ROWS*BITS-1:0] moved;
    logic [ROWS-1:0] taken;

    if (ROW_BUSES) begin : gen_row_buses
      assign held = buses_i;
    end else begin : gen_column_bus
      assign held = {ROWS{buses_i[j*PAIR_BITS+:PAIR_BITS]}};
    end

    gemm_held_column #(
        .ROWS      (ROWS),
        .BITS      (BITS),
        .SIGNED    (SIGNED),
        .SUM_BITS  (SUM_BITS),
        .PACK      (PACK),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_column (
        .clk_i,
        .held_i  (held),
        .moving_i(moving[j]),
        .take_i  (take[j]),
        .moving_o(moved),
        .take_o  (taken),
        .sum_o   (sums_o[j*PACK*SUM_BITS+:PACK*SUM_BITS])
    );

    dse_delay #(
        .WIDTH (ROWS * (BITS + 1)),
        .CYCLES(HOP - 1)
    ) i_hop (
        .clk_i,
        .data_i({moved, taken}),
        .data_o({moving[j+1], take[j+1]})
    );
  end
endmodule
