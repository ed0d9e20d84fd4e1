// Carries the marks of a beat beside a pipeline: that there is one, and that it ends its row.
module softmax_marks #(
    parameter int CYCLES = 1
) (
    input  logic       clk_i,
    input  logic       rst_ni,
    input  logic [1:0] marks_i,
    output logic [1:0] marks_o
);
  if (CYCLES > 0) begin : gen_stages
    logic [2*CYCLES-1:0] stages_q;

    always_ff @(posedge clk_i) stages_q <= rst_ni ? (2 * CYCLES)'({stages_q, marks_i}) : '0;
    assign marks_o = stages_q[2*CYCLES-1-:2];
  end else begin : gen_wire
    logic unused;

    assign {unused, marks_o} = {clk_i ^ rst_ni, marks_i};
  end
endmodule
