// Simple dual-port RAM. Data comes two cycles after its address.
// Users never need a word in the cycle that writes it, so collisions are left undefined.
module dse_ram #(
    parameter int WIDTH     = 32,
    parameter int ADDR_BITS = 9,
    parameter int DEPTH     = 512,
    parameter     STYLE     = "block"  // or "distributed" or "ultra"
) (
    input  logic                 clk_i,
    input  logic                 write_i,
    input  logic [ADDR_BITS-1:0] write_addr_i,
    input  logic [    WIDTH-1:0] write_data_i,
    input  logic [ADDR_BITS-1:0] read_addr_i,
    output logic [    WIDTH-1:0] read_data_o
);
  localparam unused_style = STYLE;  // a linter does not look in attributes

  (* ram_style = STYLE, no_rw_check *)
  logic [WIDTH-1:0] words_q[DEPTH];
  logic [WIDTH-1:0] read_q;

  always_ff @(posedge clk_i) begin
    if (write_i) words_q[write_addr_i] <= write_data_i;
    read_q      <= words_q[read_addr_i];
    read_data_o <= read_q;
  end
endmodule
