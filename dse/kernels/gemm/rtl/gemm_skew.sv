// Delays lane i by i cycles or, to undo that, by LANES - 1 - i.
module gemm_skew #(
    parameter int LANES = 16,
    parameter int BITS  = 8,
    parameter bit UNDO  = 0
) (
    input  logic                  clk_i,
    input  logic [LANES*BITS-1:0] data_i,
    output logic [LANES*BITS-1:0] data_o
);
  for (genvar i = 0; i < LANES; i++) begin : gen_lane
    dse_delay #(
        .WIDTH (BITS),
        .CYCLES(UNDO ? LANES - 1 - i : i)
    ) i_delay (
        .clk_i,
        .data_i(data_i[i*BITS+:BITS]),
        .data_o(data_o[i*BITS+:BITS])
    );
  end
endmodule
