// Delays a value by CYCLES, which may be zero. It has no reset, so that it maps to SRLs.
module dse_delay #(
    parameter int WIDTH  = 8,
    parameter int CYCLES = 1
) (
    input  logic             clk_i,
    input  logic [WIDTH-1:0] data_i,
    output logic [WIDTH-1:0] data_o
);
  if (CYCLES == 0) begin : gen_wire
    logic unused_clk;
    assign unused_clk = clk_i;
    assign data_o     = data_i;
  end else begin : gen_stages
    logic [CYCLES*WIDTH-1:0] stages_q;
    always_ff @(posedge clk_i) stages_q <= (CYCLES * WIDTH)'({stages_q, data_i});
    assign data_o = stages_q[CYCLES*WIDTH-1-:WIDTH];
  end
endmodule
