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
  logic unused_clk;
  assign unused_clk = clk_i;

  for (genvar i = 0; i < LANES; i++) begin : gen_lane
    localparam int CYCLES = UNDO ? LANES - 1 - i : i;

    if (CYCLES == 0) begin : gen_wire
      assign data_o[i*BITS+:BITS] = data_i[i*BITS+:BITS];
    end else begin : gen_stages
      logic [CYCLES*BITS-1:0] stages_q;
      always_ff @(posedge clk_i) stages_q <= (CYCLES * BITS)'({stages_q, data_i[i*BITS+:BITS]});
      assign data_o[i*BITS+:BITS] = stages_q[CYCLES*BITS-1-:BITS];
    end
  end
endmodule
