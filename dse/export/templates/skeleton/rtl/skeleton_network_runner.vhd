-- Feeds the network, and keeps its results for the host to read in bytes, padded with zeros.
library ieee;
use ieee.std_logic_1164.all;
use ieee.numeric_std.all;
use work.skeleton_pkg.all;

entity skeleton_network_runner is
  generic (IN_WIDTH, OUT_WIDTH, OUT_DEPTH : positive);
  port (
    clk, rst   : in  std_logic;
    start      : in  std_logic;
    valid      : in  std_logic;
    ready      : out std_logic;
    sample     : in  std_logic_vector(IN_WIDTH - 1 downto 0);
    captured   : out std_logic := '0';
    rd_enable  : in  std_logic;
    rd_address : in  std_logic_vector(15 downto 0);
    rd_data    : out std_logic_vector(7 downto 0) := x"00"  -- two edges after rd_enable
  );
end entity;

architecture rtl of skeleton_network_runner is
  constant BYTES : positive := get_width_in_bytes(OUT_WIDTH);

  signal result, stored        : std_logic_vector(OUT_WIDTH - 1 downto 0);
  signal padded                : std_logic_vector(8 * BYTES - 1 downto 0);
  signal wr_index, rd_index    : natural range 0 to fmax(OUT_DEPTH - 1, 1) := 0;
  signal rd_lane, stored_lane  : natural range 0 to fmax(BYTES - 1, 1) := 0;
  signal result_valid, hit, rd : std_logic;
begin
  net : entity work.network(rtl)
    port map (
      CLK => clk, RST => rst, EN => '1',
      SRC_VALID => valid, READY => ready, D_IN => sample,
      VALID => result_valid, DST_READY => '1', D_OUT => result
    );

  place : entity work.skeleton_byte_address
    generic map (BYTES => BYTES, DEPTH => OUT_DEPTH)
    port map (address => rd_address, hit => hit, index => rd_index, lane => rd_lane);

  ram : entity work.skeleton_ram
    generic map (WIDTH => OUT_WIDTH, DEPTH => OUT_DEPTH)
    port map (
      clk => clk, wr => result_valid, wr_index => wr_index, wr_data => result,
      rd => rd, rd_index => rd_index, rd_data => stored
    );

  rd     <= rd_enable and hit;
  padded <= std_logic_vector(resize(unsigned(stored), padded'length));

  process (clk)
  begin
    if rising_edge(clk) then
      -- Results beyond the frame replace its last one.
      if result_valid = '1' then
        if wr_index = OUT_DEPTH - 1 then
          captured <= '1';
        else
          wr_index <= wr_index + 1;
        end if;
      end if;
      if start = '1' or rst = '1' then
        captured <= '0';
        wr_index <= 0;
      end if;

      if rd = '1' then
        stored_lane <= rd_lane;
      end if;
      for lane in 0 to BYTES - 1 loop
        if stored_lane = lane then
          rd_data <= padded(8 * lane + 7 downto 8 * lane);
        end if;
      end loop;
    end if;
  end process;
end architecture;
