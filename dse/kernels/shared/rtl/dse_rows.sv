// Lists the addresses of some rows, one a cycle. It takes the next list a cycle after the last row.
module dse_rows #(
    parameter int ADDR_BITS  = 32,
    parameter int COUNT_BITS = 16,
    parameter int TAG_BITS   = 1
) (
    input  logic                  clk_i,
    input  logic                  rst_ni,
    input  logic                  valid_i,  // taken while valid_o is low
    input  logic [ ADDR_BITS-1:0] addr_i,
    input  logic [COUNT_BITS-1:0] rows_i,
    input  logic [  TAG_BITS-1:0] tag_i,
    input  logic [          23:0] stride_i,  // of the list under way
    output logic                  valid_o,
    input  logic                  ready_i,
    output logic [ ADDR_BITS-1:0] addr_o,
    output logic [  TAG_BITS-1:0] tag_o,
    output logic                  last_o
);
  logic [COUNT_BITS-1:0] left_q;

  always_ff @(posedge clk_i) begin
    if (!valid_o) begin
      {valid_o, addr_o, left_q, tag_o} <= {valid_i, addr_i, rows_i, tag_i};
      last_o <= rows_i == COUNT_BITS'(1);
    end else if (ready_i) begin
      valid_o <= !last_o;
      addr_o  <= addr_o + ADDR_BITS'(stride_i);
      left_q  <= left_q - 1'b1;
      last_o  <= left_q == COUNT_BITS'(2);
    end
    if (!rst_ni) valid_o <= 1'b0;
  end
endmodule
