// One column of PEs that hold their sums, and its drain.
(* repeated *)
module gemm_column #(
    parameter int  ROWS       = 16,
    parameter int  ROW_BITS   = 4,
    parameter int  A_BITS     = 8,
    parameter bit  A_SIGNED   = 1,
    parameter int  B_BITS     = 8,
    parameter bit  B_SIGNED   = 1,
    parameter int  SUM_BITS   = 32,
    parameter int  PACK       = 1,
    parameter bit  DSP_MARGIN = 0,
    localparam int PAIR_BITS  = PACK * (B_BITS + 1) - 1
) (
    input  logic                     clk_i,
    input  logic [    PAIR_BITS-1:0] b_i,
    // From the column on the left; passed on to the right a cycle later
    input  logic [  ROWS*A_BITS-1:0] a_i,
    input  logic [         ROWS-1:0] restart_i,
    input  logic [     ROW_BITS-1:0] row_i,  // whose sum is finished
    output logic [  ROWS*A_BITS-1:0] a_o,
    output logic [         ROWS-1:0] restart_o,
    output logic [     ROW_BITS-1:0] row_o,
    // That sum, two cycles later
    output logic [PACK*SUM_BITS-1:0] sum_o
);
  localparam int BITS = PACK * SUM_BITS;

  logic [(ROWS+1)*PAIR_BITS-1:0] b;
  logic [ROWS*BITS-1:0] sums;
  logic [PAIR_BITS-1:0] unused_bottom;

  assign b[PAIR_BITS-1:0] = b_i;
  assign unused_bottom    = b[ROWS*PAIR_BITS+:PAIR_BITS];

  for (genvar i = 0; i < ROWS; i++) begin : gen_row
    gemm_pe #(
        .A_BITS    (A_BITS),
        .A_SIGNED  (A_SIGNED),
        .B_BITS    (B_BITS),
        .B_SIGNED  (B_SIGNED),
        .SUM_BITS  (SUM_BITS),
        .PACK      (PACK),
        .DSP_MARGIN(DSP_MARGIN)
    ) i_pe (
        .clk_i,
        .a_i      (a_i[i*A_BITS+:A_BITS]),
        .b_i      (b[i*PAIR_BITS+:PAIR_BITS]),
        .restart_i(restart_i[i]),
        .sum_i    (BITS'(0)),
        .a_o      (a_o[i*A_BITS+:A_BITS]),
        .b_o      (b[(i+1)*PAIR_BITS+:PAIR_BITS]),
        .restart_o(restart_o[i]),
        .sum_o    (sums[i*BITS+:BITS])
    );
  end

  gemm_drain #(
      .SUMS      (ROWS),
      .INDEX_BITS(ROW_BITS),
      .SUM_BITS  (BITS)
  ) i_drain (
      .clk_i,
      .sums_i (sums),
      .index_i(row_i),
      .index_o(row_o),
      .sum_o
  );
endmodule
