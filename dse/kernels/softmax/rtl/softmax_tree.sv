// The sum or the largest of COUNT values, $clog2(COUNT) cycles later.
module softmax_tree #(
    parameter int COUNT    = 4,
    parameter int BITS     = 8,
    parameter int OUT_BITS = 10,  // that hold any sum
    parameter bit SIGNED   = 1,
    parameter bit LARGEST  = 0
) (
    input  logic                  clk_i,
    input  logic [COUNT*BITS-1:0] values_i,
    output logic [  OUT_BITS-1:0] value_o
);
  localparam int LEVELS = $clog2(COUNT);

  for (genvar level = 0; level <= LEVELS; level++) begin : gen_level
    localparam int WIDTH = LARGEST ? BITS + 1 : BITS + 1 + level;  // with a sign

    for (genvar i = 0; i << level < COUNT; i++) begin : gen_node
      logic signed [WIDTH-1:0] value;

      if (level == 0) begin : gen_leaf
        assign value = {SIGNED && values_i[(i+1)*BITS-1], values_i[i*BITS+:BITS]};
      end else if ((2 * i + 1) << (level - 1) < COUNT) begin : gen_pair
        logic signed [WIDTH-1:0] a, b;

        assign a = WIDTH'(gen_level[level-1].gen_node[2*i].value);
        assign b = WIDTH'(gen_level[level-1].gen_node[2*i+1].value);
        always_ff @(posedge clk_i) value <= !LARGEST ? a + b : a > b ? a : b;
      end else begin : gen_single
        always_ff @(posedge clk_i) value <= WIDTH'(gen_level[level-1].gen_node[2*i].value);
      end
    end
  end

  logic unused;
  assign value_o = OUT_BITS'(gen_level[LEVELS].gen_node[0].value);
  assign unused  = ^{clk_i, gen_level[LEVELS].gen_node[0].value};
endmodule
