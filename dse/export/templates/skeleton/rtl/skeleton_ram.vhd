-- A RAM with one port to write and one to read. rd_data holds until the next read.
library ieee;
use ieee.std_logic_1164.all;
use work.skeleton_pkg.all;

entity skeleton_ram is
  generic (WIDTH, DEPTH : positive);
  port (
    clk      : in  std_logic;
    wr       : in  std_logic;
    wr_index : in  natural range 0 to fmax(DEPTH - 1, 1);
    wr_data  : in  std_logic_vector(WIDTH - 1 downto 0);
    rd       : in  std_logic;
    rd_index : in  natural range 0 to fmax(DEPTH - 1, 1);
    rd_data  : out std_logic_vector(WIDTH - 1 downto 0) := (others => '0')
  );
end entity;

architecture rtl of skeleton_ram is
  -- Index ranges reach at least 1 throughout, since GHDL cannot synthesise a signal of no bits.
  type words_t is array (0 to fmax(DEPTH - 1, 1)) of std_logic_vector(WIDTH - 1 downto 0);
  signal words : words_t := (others => (others => '0'));
begin
  process (clk)
  begin
    if rising_edge(clk) then
      if wr = '1' then
        words(wr_index) <= wr_data;
      end if;
      if rd = '1' then
        rd_data <= words(rd_index);
      end if;
    end if;
  end process;
end architecture;
