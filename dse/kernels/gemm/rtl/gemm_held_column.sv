// One column of PEs that each hold an operand. Their products add up on the way down.
(* repeated *)
module gemm_held_column #(
    parameter int  ROWS       = 16,
    parameter int  BITS       = 8,
    parameter bit  SIGNED     = 1,
    parameter int  SUM_BITS   = 20,
    parameter int  PACK       = 1,
    parameter bit  DSP_MARGIN = 0,
    localparam int PAIR_BITS  = PACK * (BITS + 1) - 1
) (
    input  logic                      clk_i,
    input  logic [ROWS*PAIR_BITS-1:0] held_i,
    // From the column on the left; passed on to the right a cycle later
    input  logic [     ROWS*BITS-1:0] moving_i,
    input  logic [          ROWS-1:0] take_i,  // this row holds held_i from now on
    output logic [     ROWS*BITS-1:0] moving_o,
    output logic [          ROWS-1:0] take_o,
    output logic [ PACK*SUM_BITS-1:0] sum_o
);
  localparam int CHAIN_BITS = PACK * SUM_BITS;

  logic [(ROWS+1)*CHAIN_BITS-1:0] sums;
  logic [ROWS*PAIR_BITS-1:0] unused_held;

  assign sums[CHAIN_BITS-1:0] = '0;
  assign sum_o                = sums[ROWS*CHAIN_BITS+:CHAIN_BITS];

  for (genvar i = 0; i < ROWS; i++) begin : gen_row
    gemm_pe #(
        .A_BITS    (BITS),
        .A_SIGNED  (SIGNED),
        .B_BITS    (BITS),
        .B_SIGNED  (SIGNED),
        .SUM_BITS  (SUM_BITS),
        .PACK      (PACK),
        .HOLDS_B   (1),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_pe (
        .clk_i,
        .a_i      (moving_i[i*BITS+:BITS]),
        .b_i      (held_i[i*PAIR_BITS+:PAIR_BITS]),
        .restart_i(take_i[i]),
        .sum_i    (sums[i*CHAIN_BITS+:CHAIN_BITS]),
        .a_o      (moving_o[i*BITS+:BITS]),
        .b_o      (unused_held[i*PAIR_BITS+:PAIR_BITS]),
        .restart_o(take_o[i]),
        .sum_o    (sums[(i+1)*CHAIN_BITS+:CHAIN_BITS])
    );
  end
endmodule
