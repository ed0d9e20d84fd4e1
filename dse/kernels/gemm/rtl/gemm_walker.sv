// An address in three nested loops, each with its own stride.
module gemm_walker #(
    parameter int BITS   = 8,
    parameter int OUTER  = 16,
    parameter int MIDDLE = 4,
    parameter int INNER  = 1
) (
    input  logic            clk_i,
    input  logic            clear_i,
    input  logic            inner_i,
    input  logic            middle_i,
    input  logic            outer_i,  // with middle_i: that loop has ended too
    output logic [BITS-1:0] addr_o
);
  logic [BITS-1:0] outer_q, middle_q, next;

  assign next = outer_i ? outer_q + BITS'(OUTER) : middle_q + BITS'(MIDDLE);

  always_ff @(posedge clk_i) begin
    if (inner_i) addr_o <= addr_o + BITS'(INNER);
    if (middle_i) {middle_q, addr_o} <= {next, next};
    if (middle_i && outer_i) outer_q <= next;
    if (clear_i) {outer_q, middle_q, addr_o} <= '0;
  end
endmodule
